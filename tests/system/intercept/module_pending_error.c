/* Makes its first runtime call between a failed dlopen() and the dlerror() that explains it. */
#include <dlfcn.h>
#include <stdio.h>

#include "tests/mocks/opencl.h"
#include "tests/system/support/module.h"

void module_run(void)
{
    if (dlopen("libmissing.so", RTLD_LAZY))
        return;
    scene_create();
    const char *error = dlerror();
    printf("%s\n", error ? error : "no error");
}
