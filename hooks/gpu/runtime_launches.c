/* The launches that CUDA and HIP take in structures. */
#include "hooks/gpu/runtime_api.h"

/* The start of cudaLaunchParams, hipLaunchParams and hipFunctionLaunchParams. */
struct listed_launch {
    uint64_t kernel;
    uint32_t grid[3];
    uint32_t block[3];
};

DECODER(gpu_launch_configured)
{
    const struct cuda_launch_config *config = argument_pointer(invocation, 1);
    if (!config)
        return;
    gpu_set_stream(invocation->call, function, config->stream);
    gpu_describe_launch(invocation->call, function, argument(invocation, 2), config->grid,
                        config->block);
}

static const struct listed_launch *first_listed(const struct invocation *invocation)
{
    return (int32_t)argument(invocation, 2) > 0 ? argument_pointer(invocation, 1) : NULL;
}

DECODER(gpu_launch_listed)
{
    const struct listed_launch *first = first_listed(invocation);
    if (!first)
        return;
    const uint64_t *words = argument_pointer(invocation, 1);
    gpu_set_stream(invocation->call, function, words[function->at[0]]);
    gpu_describe_launch(invocation->call, function, first->kernel, first->grid, first->block);
}

DECODER(gpu_listed_launched)
{
    const struct listed_launch *first = first_listed(invocation);
    if (first)
        gpu_name_launched(invocation, function, first->kernel);
}
