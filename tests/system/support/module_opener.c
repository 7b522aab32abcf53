/* Opens and runs modules as its arguments say: `local`, `global`, `deep`, `now`, `close`, PATH. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int count, char **arguments)
{
    int scope = RTLD_LOCAL;
    int binding = RTLD_LAZY;
    void *module = NULL;
    for (int i = 1; i < count; i++) {
        const char *word = arguments[i];
        if (strcmp(word, "local") == 0) {
            scope = RTLD_LOCAL;
        } else if (strcmp(word, "global") == 0) {
            scope = RTLD_GLOBAL;
        } else if (strcmp(word, "deep") == 0) {
            scope = RTLD_DEEPBIND;
        } else if (strcmp(word, "now") == 0) {
            binding = RTLD_NOW;
        } else if (strcmp(word, "close") == 0 && module) {
            dlclose(module);
            module = NULL;
        } else {
            module = dlopen(word, scope | binding);
            if (!module) {
                printf("%s\n", dlerror());
                return 1;
            }
            void (*run)(void) = NULL;
            *(void **)&run = dlsym(module, "module_run");
            if (run)
                run();
        }
    }
    return 0;
}
