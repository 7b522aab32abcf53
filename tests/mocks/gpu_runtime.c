/* lint: -I$CUDA/include */
/* The part of the mock CUDA runtime and HIP that gpu_runtime.py does not write from the headers. */
#include "tests/mocks/gpu_runtime.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* Above this lie real addresses, which differ from run to run. */
#define LARGEST_STEADY ((uint64_t)1 << 36)

int mock_status;
uint64_t mock_handle = 1 << 28;

void mock_log(const void *argument, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)argument + at, size - at < 8 ? size - at : 8);
        printf("%lx ", word < LARGEST_STEADY || size == sizeof(dim3) ? word : LARGEST_STEADY);
    }
}

int mock_finish(const char *function, void *result)
{
    int status = mock_status;
    mock_status = 0;
    puts(function);
    if (result && !status) {
        memcpy(result, &mock_handle, sizeof(mock_handle));
        mock_handle += 1 << 20;
    }
    return status;
}

#ifdef __HIP_PLATFORM_AMD__
/* Like the real ones, these choose a symbol and look it up in their own library. */
static hipError_t resolve(const char *name, const char *suffix, void **function)
{
    char symbol[128];
    (void)snprintf(symbol, sizeof(symbol), "%s%s", name, suffix);
    void *self = dlopen("libamdhip64.so", RTLD_NOW | RTLD_NOLOAD);
    if (!(*function = dlsym(self, symbol)))
        *function = dlsym(self, name);
    return *function ? hipSuccess : hipErrorInvalidValue;
}

hipError_t hipGetProcAddress(const char *name, void **function, int version, uint64_t flags,
                             int *found)
{
    return resolve(name, flags == 2 ? "_spt" : version >= 600 ? "R0600" : "", function);
}

hipError_t hipGetProcAddress_spt(const char *name, void **function, int version, uint64_t flags,
                                 int *found)
{
    return resolve(name, "_spt", function);
}

hipError_t hipGetDriverEntryPoint(const char *name, void **function, uint64_t flags, int *found)
{
    return resolve(name, "", function);
}

hipError_t hipGetDriverEntryPoint_spt(const char *name, void **function, uint64_t flags, int *found)
{
    return resolve(name, "_spt", function);
}
#endif
