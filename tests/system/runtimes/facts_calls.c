/*
 * Each argument is a call, such as "cuMemAlloc_v2 [0] 4096". Brackets pass the address of a list of
 * numbers. The call "kill" ends the process at once.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef uint64_t word;

static word lists[4096];
static word *unused = lists;

static void read_words(char **text, word *words)
{
    for (*text += strspn(*text, " "); **text && **text != ']'; *text += strspn(*text, " ")) {
        if (**text != '[') {
            *words++ = strtoull(*text, text, 0);
            continue;
        }
        word *list = unused;
        unused += 64;
        *words++ = (word)list;
        for (++*text; **text != ']';)
            *list++ = strtoull(*text, text, 0);
        ++*text;
    }
}

int main(int count, char **calls)
{
    for (int i = 1; i < count; i++) {
        char *rest = calls[i];
        const char *name = strsep(&rest, " ");
        if (strcmp(name, "kill") == 0)
            (void)raise(SIGKILL);
        word (*function)(word, word, word, word, word, word, word, word, word, word) =
            dlsym(RTLD_DEFAULT, name);
        word a[10] = {0};
        if (rest)
            read_words(&rest, a);
        if (!function)
            return 2;
        function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9]);
    }
    return 0;
}
