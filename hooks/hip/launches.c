/* The shapes of launch that only HIP has. */
#include "hooks/hip/decoders.h"

/* The last block along each axis may be only partly filled. */
DECODER(hip_launch_work_items)
{
    uint32_t grid[3];
    uint32_t block[3];
    for (unsigned i = 0; i < 3; i++) {
        uint32_t items = (uint32_t)argument(invocation, 2 + i);
        block[i] = (uint32_t)argument(invocation, 5 + i);
        grid[i] = block[i] ? items / block[i] + (items % block[i] != 0) : 0;
    }
    gpu_describe_launch(invocation->call, function, argument(invocation, 1), grid, block);
}

DECODER(hip_launch_by_reference)
{
    const uint32_t *grid = argument_pointer(invocation, 2);
    if (grid)
        gpu_describe_launch(invocation->call, function, argument(invocation, 1), grid,
                            argument_pointer(invocation, 3));
}
