/* Describes launches whose sizes are arguments. */
#include "hooks/gpu/gpu.h"
#include "hooks/launch.h"

void gpu_describe_launch(struct call *call, const struct function *function, uint64_t kernel,
                         const uint32_t *grid, const uint32_t *block)
{
    uint64_t name = handle_map_first(&vendor_of(function)->kernels.members, kernel);
    if (UNLIKELY(!name))
        decode_request_after(call);
    launch_describe(call, name, (uint64_t[]){grid[0], grid[1], grid[2]},
                    block ? (uint64_t[]){block[0], block[1], block[2]} : NULL);
}

/* What gpu_locate() gives for a known stream or the legacy one, outside any capture; else 0. */
ALWAYS_INLINE uint64_t locate_quickly(const struct function *function, uint64_t handle)
{
    struct vendor *vendor = vendor_of(function);
    if (UNLIKELY(captures_are_open(&vendor->captures)))
        return 0;
    if (handle || function->is_per_thread)
        return handle_map_try(&vendor->streams, handle);
    return placed(FIELD_STREAM, 0) + place_bits(FIELD_DEVICE, gpu_device(function->runtime));
}

/* Reads the grid and then the block. A dim3 takes two words: x and y, then z. */
ALWAYS_INLINE void read_sizes(const struct invocation *invocation, bool in_dim3, uint64_t *sizes)
{
#pragma GCC unroll 6
    for (unsigned i = 0; i < 6; i++) {
        uint64_t word = argument(invocation, in_dim3 ? 2 + i / 3 * 2 + i % 3 / 2 : 2 + i);
        sizes[i] = (uint32_t)(in_dim3 && i % 3 == 1 ? word >> 32 : word);
    }
}

static NEVER_INLINE void describe_any(struct invocation *invocation,
                                      const struct function *function, bool in_dim3)
{
    uint64_t sizes[6];
    uint32_t narrow[6];
    read_sizes(invocation, in_dim3, sizes);
    for (unsigned i = 0; i < 6; i++)
        narrow[i] = (uint32_t)sizes[i];
    gpu_set_stream(invocation->call, function, argument(invocation, function->stream));
    gpu_describe_launch(invocation->call, function, argument(invocation, 1), narrow, narrow + 3);
}

ALWAYS_INLINE void describe(struct invocation *invocation, const struct function *function,
                            bool in_dim3)
{
    uint64_t stream = locate_quickly(function, argument(invocation, in_dim3 ? 8 : 9));
    uint64_t name = handle_map_try(&vendor_of(function)->kernels.members, argument(invocation, 1));
    uint64_t sizes[6];
    read_sizes(invocation, in_dim3, sizes);
    if (!launch_describe_quickly(invocation->call, stream, name, sizes, sizes + 3))
        describe_any(invocation, function, in_dim3);
}

DECODER(gpu_launch_dim3)
{
    describe(invocation, function, true);
}

DECODER(gpu_launch_flat)
{
    describe(invocation, function, false);
}
