/*
 * puppet LIBRARY...: calls the function on each line of its input, and answers "= RESULT
 * WRITTEN...". Tabs separate the arguments, which puppet.py describes.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/mocks/timed_device.h"

enum { ARGUMENTS = 12, ROOM = 16 };

static word value_of(const char *text)
{
    return *text == '\'' ? (word)(text + 1) : strtoull(text, NULL, 0);
}

static void *find(void **libraries, int count, const char *name)
{
    void *found = NULL;
    for (int i = 0; i < count && !found; i++)
        found = dlsym(libraries[i], name);
    return found;
}

static void call(void *address, char *rest)
{
    word a[ARGUMENTS] = {0};
    word memory[ARGUMENTS][ROOM] = {{0}};
    for (int i = 0; rest && i < ARGUMENTS; i++) {
        char *text = strsep(&rest, "\t");
        char *items = *text == '[' ? text + 1 : NULL;
        a[i] = items ? (word)memory[i] : value_of(text);
        for (int j = 0; items && j < ROOM; j++)
            memory[i][j] = value_of(strsep(&items, ","));
    }
    word (*function)(word, word, word, word, word, word, word, word, word, word, word, word) =
        address;
    printf("= %lu",
           function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11]));
    for (int i = 0; i < ARGUMENTS; i++)
        if (a[i] == (word)memory[i])
            printf(" %lu", memory[i][0]);
    printf("\n");
}

int main(int count, char **arguments)
{
    void *libraries[4] = {0};
    for (int i = 1; i < count; i++) {
        libraries[i - 1] = dlopen(arguments[i], RTLD_NOW);
        void (*build_on)(void *) = dlsym(libraries[i - 1], "mock_build_on");
        if (build_on)
            build_on(libraries[0]);
    }
    const struct mock *device = dlsym(libraries[0], "mock");
    for (char line[8192]; fgets(line, sizeof(line), stdin); (void)fflush(stdout)) {
        char *rest = line;
        line[strcspn(line, "\n")] = '\0';
        const char *name = strsep(&rest, "\t");
        void *address = find(libraries, count - 1, name);
        if (!address)
            return 2;
        if (device)
            device->announce(name);
        call(address, rest);
    }
    return 0;
}
