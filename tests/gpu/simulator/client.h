/* How the stand-ins above the driver reach it: through cuGetProcAddress, as NVIDIA's do. */
#pragma once

#include <cuda.h>
#include <dlfcn.h>
#include <stddef.h>

#include "tests/gpu/simulator/simulator.h"

static inline void *driver_function(const char *name, int release)
{
    void *function = NULL;
    __typeof__(&cuGetProcAddress) resolve =
        dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2");
    resolve(name, &function, release, 0, NULL);
    return function;
}

/* A function in the form that it has in a release. */
#define DRIVER_FORM(type, name, release)                                                           \
    ({                                                                                             \
        static void *_Atomic found;                                                                \
        if (!found)                                                                                \
            found = driver_function(name, release);                                                \
        (type) found;                                                                              \
    })

/* Later releases give some functions more arguments under the same name. */
#define BASE_RELEASE 12090
#define DRIVER(function) DRIVER_FORM(__typeof__(&function), #function, BASE_RELEASE)

/* Launches a library's kernel for so long. `kernel` keeps it between calls. */
static inline CUresult launch_timed(CUfunction *kernel, const char *name, unsigned blocks,
                                    uint64_t ns, CUstream stream)
{
    if (!*kernel) {
        CUmodule module;
        DRIVER(cuModuleLoadData)(&module, TIMED_IMAGE);
        DRIVER(cuModuleGetFunction)(kernel, module, name);
    }
    return DRIVER(cuLaunchKernel)(*kernel, blocks, 1, 1, 256, 1, 1, 0, stream, (void *[]){&ns},
                                  NULL);
}
