/* stacks_reloader CLOSER LIBRARY...: runs each and closes it, itself (-) or through CLOSER. */
#include <dlfcn.h>

#include "tests/system/support/ledger.h"

int main(int count, char **arguments)
{
    void *closer =
        strcmp(arguments[1], "-") ? dlopen(arguments[1], RTLD_NOW | RTLD_DEEPBIND) : NULL;
    void (*close_library)(void *) = closer ? (void (*)(void *))dlsym(closer, "plugin_close") : NULL;
    size_t offset = 0;
    for (int i = 2; i < count; i++) {
        void *library = dlopen(arguments[i], RTLD_NOW);
        CHECK(library);
        /* Only the first is asked by name, since a lookup is a chance to notice the change. */
        uintptr_t base = *(const uintptr_t *)library;
        if (!offset)
            offset = (uintptr_t)dlsym(library, "plugin_run") - base;
        printf("%lx\n", base);
        CHECK(chdir("/") == 0);
        ((void (*)(void))(base + offset))();
        if (close_library)
            close_library(library);
        else
            dlclose(library);
    }
    return 0;
}
