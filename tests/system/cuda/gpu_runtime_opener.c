/* Opens hosts that were built as modules, as Python would, and runs a part of each. */
#include <dlfcn.h>

int main(int argc, char **argv)
{
    for (int i = 1; i + 1 < argc; i += 2) {
        void *module = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
        int (*run)(int, char **) = module ? (int (*)(int, char **))dlsym(module, "main") : 0;
        if (!run || run(2, argv + i))
            return 1;
    }
    return 0;
}
