/* Opens a library, then takes the steps that its arguments name: `lookup`, `close`, `getsid`. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/system/intercept/hook_library.h"

static void look_up(void *library)
{
    binary *add = NULL;
    binary *chosen = NULL;
    binary *(*pointer)(void) = NULL;
    *(void **)&add = dlsym(library, "lib_add");
    *(void **)&chosen = dlsym(library, "lib_chosen");
    *(void **)&pointer = dlsym(library, "lib_pointer");
    printf("%d %d %d\n", add(1, 2), chosen(6, 7), add == pointer());
    printf("%d %s %d\n", *(int *)dlsym(library, "lib_variable"),
           (const char *)dlsym(library, "lib_constant"),
           *(int *)dlsym(library, "lib_thread_variable"));
    int is_absent = !dlsym(library, "lib_absent");
    printf("%d %s\n", is_absent, dlerror());
}

int main(int count, char **arguments)
{
    void *library = dlopen(arguments[1], strcmp(arguments[2], "now") == 0 ? RTLD_NOW : RTLD_LAZY);
    for (int i = 3; library && i < count; i++) {
        if (strcmp(arguments[i], "lookup") == 0)
            look_up(library);
        else if (strcmp(arguments[i], "close") == 0)
            return dlclose(library);
        else
            printf("%d\n", getsid(0) > 0);
    }
    return !library;
}
