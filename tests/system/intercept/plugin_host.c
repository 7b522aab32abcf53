/*
 * plugin_host ROUNDS WORD...: follows the words that many times.
 *
 *   lazy, now, local, global, deep   how the next paths are opened
 *   PATH                             opens it
 *   find, call                       looks up module_run() in the last one opened; calls it
 *   close, close_first               closes the last or the first one that is still open
 *   move                             as close, and keeps others from being loaded at its address
 *   main WORD...                     hands the remaining words to the last one's plugin_main()
 */
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static void *handles[8];
static int first, end;
static int scope = RTLD_LOCAL, binding = RTLD_LAZY;
static void (*run)(void);

static void close_last(int is_moving)
{
    struct link_map *map = NULL;
    dlinfo(handles[--end], RTLD_DI_LINKMAP, &map);
    void *address = (void *)map->l_addr;
    dlclose(handles[end]);
    if (is_moving)
        (void)mmap(address, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void open_next(const char *path)
{
    handles[end] = dlopen(path, scope | binding);
    if (!handles[end++]) {
        printf("not loaded: %s\n", dlerror());
        exit(0);
    }
}

static void follow(const char *word)
{
    if (strcmp(word, "lazy") == 0)
        binding = RTLD_LAZY;
    else if (strcmp(word, "now") == 0)
        binding = RTLD_NOW;
    else if (strcmp(word, "local") == 0)
        scope = RTLD_LOCAL;
    else if (strcmp(word, "global") == 0)
        scope = RTLD_GLOBAL;
    else if (strcmp(word, "deep") == 0)
        scope = RTLD_DEEPBIND;
    else if (strcmp(word, "find") == 0)
        *(void **)&run = dlsym(handles[end - 1], "module_run");
    else if (strcmp(word, "call") == 0 && run)
        run();
    else if (strcmp(word, "close") == 0 || strcmp(word, "move") == 0)
        close_last(word[0] == 'm');
    else if (strcmp(word, "close_first") == 0)
        dlclose(handles[first++]);
    else
        open_next(word);
}

int main(int count, char **arguments)
{
    for (int rounds = atoi(arguments[1]); rounds > 0; rounds--) {
        for (int i = 2; i < count; i++) {
            if (strcmp(arguments[i], "main") == 0) {
                int (*plugin_main)(int, char **) = NULL;
                *(void **)&plugin_main = dlsym(handles[end - 1], "plugin_main");
                return plugin_main(count - i, arguments + i);
            }
            follow(arguments[i]);
        }
    }
    return 0;
}
