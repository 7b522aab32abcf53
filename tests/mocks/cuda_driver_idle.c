/* A CUDA driver for the benchmark: it does no work, and needs no CUDA headers. */
#include <stdint.h>
#include <string.h>

static int create(void **handle)
{
    static uintptr_t last = 0x100000;
    *handle = (void *)(last += 0x140);
    return 0;
}

static int launch(void)
{
    return 0;
}

int cuGetProcAddress_v2(const char *name, int (**answer)(), int release, uint64_t flags,
                        int *status)
{
    *answer = strcmp(name, "cuLaunchKernel") == 0 ? (int (*)())launch : (int (*)())create;
    return 0;
}
