/* A CUDA driver for the benchmark: it does no work, and needs no CUDA headers. */
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static int create(void **handle)
{
    static uintptr_t last = 0x100000;
    *handle = (void *)(last += 0x140);
    return 0;
}

static int idle(void)
{
    return 0;
}

int cuGetProcAddress_v2(const char *name, int (**answer)(), int release, uint64_t flags,
                        int *status)
{
    bool is_idle = strcmp(name, "cuLaunchKernel") == 0 || strcmp(name, "cuCtxGetCurrent") == 0;
    *answer = is_idle ? (int (*)())idle : (int (*)())create;
    return 0;
}
