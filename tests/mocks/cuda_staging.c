/* A CUDA driver whose asynchronous copies block, as the real one's do, unless memory is pinned. */
#include <stdlib.h>
#include <unistd.h>

static void *pinned;

int cuMemAllocHost_v2(void **memory, size_t bytes)
{
    *memory = pinned = malloc(bytes);
    return 0;
}

int cuMemcpyHtoDAsync_v2(size_t to, const void *from, size_t bytes, void *stream)
{
    return from == pinned ? 0 : usleep(bytes / 1000);
}
