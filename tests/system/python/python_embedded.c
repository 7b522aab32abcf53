/* Opens Python, runs a script, and ends the interpreter; twice, closing the library if asked. */
#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

int main(int count, char **arguments)
{
    void *library = NULL;
    for (int round = 0; round < 2; round++) {
        library = library ? library : dlopen(arguments[1], RTLD_NOW | RTLD_GLOBAL);
        ((void (*)(void))(uintptr_t)dlsym(library, "Py_Initialize"))();
        if (((int (*)(const char *))(uintptr_t)dlsym(library, "PyRun_SimpleString"))(
                arguments[2 + round]))
            return 1;
        ((void (*)(void))(uintptr_t)dlsym(library, "Py_Finalize"))();
        if (strcmp(arguments[4], "close") == 0 && dlclose(library) == 0)
            library = NULL;
    }
    return 0;
}
