/* Opens and runs each module as Python does its extensions: locally, and bound at once. */
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++) {
        void *module = dlopen(arguments[i], RTLD_NOW | RTLD_LOCAL);
        if (!module) {
            puts(dlerror());
            return 1;
        }
        ((void (*)(void))dlsym(module, "module_run"))();
    }
    return 0;
}
