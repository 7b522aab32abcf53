/* Keeps the driver's function in a variable of the same name, as cuew does. */
#include <dlfcn.h>
#include <stdio.h>

#include "tests/system/support/module.h"

int (*cuInit)(unsigned flags);

void module_run(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    *(void **)&cuInit = driver ? dlsym(driver, "cuInit") : NULL;
    printf("%s\n", cuInit && cuInit(0) == 0 ? "driver" : "none");
}
