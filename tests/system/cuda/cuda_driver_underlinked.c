/* A module that uses the driver without listing it: directly, by a WEAK probe, or as a SHIM. */
#include <dlfcn.h>
#include <stdio.h>

void module_run(void);

#if defined(SHIM)
int cuInit(unsigned flags);

static int (*find(const char *name))(unsigned)
{
    int (*function)(unsigned) = NULL;
    *(void **)&function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
    return function;
}

int cuInit(unsigned flags)
{
    return find("cuInit")(flags);
}

void module_run(void)
{
    printf("%d\n", find("cuCtxSynchronize")(0));
}
#elif defined(WEAK)
int cuInit(unsigned flags) __attribute__((weak));

void module_run(void)
{
    printf("%d\n", cuInit != NULL);
}
#else
int cuInit(unsigned flags);

void module_run(void)
{
    printf("%d\n", cuInit(0));
}
#endif
