/* Looks for the driver in each way that a program with optional CUDA support does. */
#include <dlfcn.h>
#include <stdio.h>

#include "tests/system/support/module.h"

extern int cuInit(unsigned flags) __attribute__((weak));

#ifdef IN_CONSTRUCTOR
static __attribute__((constructor)) void probe_early(void)
{
    puts(cuInit && cuInit(0) == 0 ? "usable" : "not usable");
}
#endif

static void probe(const char *label, void *handle)
{
    int (*found)(unsigned) = dlsym(handle, "cuInit");
    const char *error = dlerror();
    printf("%s: %d, %s\n", label, found ? found(0) : -1, error ? "error" : "no error");
}

void module_run(void)
{
    printf("weak: %d\n", cuInit ? cuInit(0) : -1);
    probe("default", RTLD_DEFAULT);
    probe("program", dlopen(NULL, RTLD_LAZY));
}
