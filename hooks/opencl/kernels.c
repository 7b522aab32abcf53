/* OpenCL's kernels: their names, and the shape of each launch. */
#include "hooks/launch.h"
#include "hooks/opencl/decoders.h"
#include "hooks/opencl/query.h"

static struct handle_map kernels; /* {the id of its name, or 0} */

static void kernel_learn(const struct invocation *invocation, uint64_t kernel, const char *name)
{
    uint32_t id = name ? invocation->linker->name_kernel(name) : 0;
    handle_map_create(&kernels, kernel, (struct handle_value){id, 0});
}

DECODER(opencl_kernel_created)
{
    kernel_learn(invocation, invocation->result[0], argument_pointer(invocation, 2));
}

static void kernel_ask_name(const struct invocation *invocation, info_function *get,
                            uint64_t kernel)
{
    size_t size = 0;
    char *name = opencl_text(get, kernel, CL_KERNEL_FUNCTION_NAME, &size);
    kernel_learn(invocation, kernel, name);
    opencl_text_free(name, size);
}

DECODER(opencl_kernels_created)
{
    typedef int32_t create_all(uint64_t program, uint32_t size, uint64_t * kernels,
                               uint32_t * count);
    const uint64_t *created = argument_pointer(invocation, 3);
    const uint32_t *reported = argument_pointer(invocation, 4);
    if (!created)
        return;
    uint32_t count = reported ? *reported : 0;
    /* Without an array the function only counts. */
    if (!reported &&
        ((create_all *)invocation->real)(argument(invocation, 1), 0, NULL, &count) != 0)
        return;
    info_function *get = (info_function *)opencl_sibling(invocation, "clGetKernelInfo");
    for (uint32_t i = 0; i < LESSER(count, (uint32_t)argument(invocation, 2)); i++)
        kernel_ask_name(invocation, get, created[i]);
}

DECODER(opencl_kernel_cloned)
{
    struct handle_value source;
    if (!handle_map_get(&kernels, argument(invocation, 1), &source))
        source = (struct handle_value){0};
    handle_map_create(&kernels, invocation->result[0], source);
}

DECODER(opencl_kernel_retain)
{
    handle_map_retain(&kernels, argument(invocation, 1));
}

/* Before the call, since another thread may get the same handle as soon as it is free. */
DECODER(opencl_kernel_release)
{
    struct handle_value ignored;
    handle_map_release(&kernels, argument(invocation, 1), &ignored);
}

/* A row's last block may be partly filled. Most sizes are powers of two, and need no division. */
ALWAYS_INLINE uint64_t blocks(uint64_t global, uint64_t local)
{
    if (LIKELY(!((global | local) & (local - 1)) && local))
        return global >> __builtin_ctzll(local);
    return local ? global / local + (global % local != 0) : global;
}

/* False if the arguments give no shape. Without a local size, `block` means nothing. */
ALWAYS_INLINE bool read_shape(const struct invocation *invocation, unsigned shift, uint64_t *grid,
                              uint64_t *block)
{
    uint32_t dimensions = (uint32_t)argument(invocation, 3 + shift);
    const uint64_t *global = argument_pointer(invocation, 5 + shift);
    const uint64_t *local = argument_pointer(invocation, 6 + shift);
    if (UNLIKELY(!global || dimensions < 1 || dimensions > 3))
        return false;
#pragma GCC unroll 3
    for (unsigned i = 0; i < 3; i++) {
        block[i] = local && i < dimensions ? local[i] : 1;
        grid[i] = i >= dimensions ? 1 : local ? blocks(global[i], block[i]) : global[i];
    }
    return true;
}

void opencl_describe_kernel(struct invocation *invocation, unsigned shift)
{
    uint64_t grid[3];
    uint64_t block[3];
    launch_describe(invocation->call, handle_map_first(&kernels, argument(invocation, 2 + shift)),
                    read_shape(invocation, shift, grid, block) ? grid : NULL,
                    argument(invocation, 6 + shift) ? block : NULL);
}

static NEVER_INLINE void describe_any_launch(struct invocation *invocation)
{
    decode_set_stream(invocation->call, handle_map_first(&opencl_queues, argument(invocation, 1)));
    opencl_describe_kernel(invocation, 0);
}

DECODER(opencl_launch)
{
    decode_expect_handle(invocation, 9);
    uint64_t queue = handle_map_try(&opencl_queues, argument(invocation, 1));
    uint64_t name = handle_map_try(&kernels, argument(invocation, 2));
    uint64_t grid[3];
    uint64_t block[3];
    if (!read_shape(invocation, 0, grid, block) ||
        !(argument(invocation, 6)
              ? launch_describe_quickly(invocation->call, queue, name, grid, block)
              : launch_describe_quickly(invocation->call, queue, name, grid, NULL)))
        describe_any_launch(invocation);
}

DECODER(opencl_launch_task)
{
    static const uint64_t one[] = {1, 1, 1};
    launch_describe(invocation->call, handle_map_first(&kernels, argument(invocation, 2)), one,
                    one);
}
