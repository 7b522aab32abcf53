/* Uploads inside a range, from pageable memory or, with any argument, from pinned memory. */
/* lint: -I$CUDA/include */
#include "preload/acceltap.h"
#include "tests/system/support/simulated_host.h"

#define BYTES (64 << 20)

static char pageable[BYTES];

int main(int count, char **arguments)
{
    void *from = pageable, *to;
    MUST(cudaMalloc(&to, BYTES));
    if (count > 1)
        MUST(cudaMallocHost(&from, BYTES));
    acceltap_range_push("upload");
    for (int i = 0; i < 10; i++)
        MUST(cudaMemcpyAsync(to, from, BYTES, cudaMemcpyHostToDevice, NULL));
    acceltap_range_pop();
    return 0;
}
