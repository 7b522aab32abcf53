/* Uploads inside a range, from pageable memory or, with any argument, from pinned memory. */
#include <stdlib.h>

#include "preload/acceltap.h"

#define BYTES (8 << 20)

int cuMemAllocHost_v2(void **memory, size_t bytes);
int cuMemcpyHtoDAsync_v2(size_t to, const void *from, size_t bytes, void *stream);

static char pageable[BYTES];

int main(int count, char **arguments)
{
    void *from = pageable;
    if (count > 1)
        cuMemAllocHost_v2(&from, BYTES);
    acceltap_range_push("upload");
    for (int i = 0; i < 10; i++)
        cuMemcpyHtoDAsync_v2(4096, from, BYTES, NULL);
    acceltap_range_pop();
    return 0;
}
