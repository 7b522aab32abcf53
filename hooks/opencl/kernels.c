/* OpenCL's kernels: their names, and the shape of each launch. */
#include "buffer/pages.h"
#include "hooks/handle_map.h"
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
    char *name = NULL;
    if (get && get(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size) == 0)
        name = pages_map(size + 1);
    bool known = name && get(kernel, CL_KERNEL_FUNCTION_NAME, size, name, NULL) == 0;
    kernel_learn(invocation, kernel, known ? name : NULL);
    pages_unmap(name, size + 1);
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

/* The last block of a row may be partly filled. Most sizes are powers of two, and need no division.
 */
ALWAYS_INLINE uint64_t blocks(uint64_t global, uint64_t local)
{
    if (LIKELY(!((global | local) & (local - 1)) && local))
        return global >> __builtin_ctzll(local);
    return local ? global / local + (global % local != 0) : global;
}

ALWAYS_INLINE void add_dimension(struct call *call, struct work *work, const uint64_t *global,
                                 const uint64_t *local, unsigned i)
{
    call_add(call, work, FIELD_GRID_X + i, local ? blocks(global[i], local[i]) : global[i]);
    if (local)
        call_add(call, work, FIELD_BLOCK_X + i, local[i]);
}

ALWAYS_INLINE void describe_launch(struct invocation *invocation, uint32_t dimensions,
                                   const uint64_t *global, const uint64_t *local)
{
    struct call *call = invocation->call;
    uint64_t name = handle_map_first(&kernels, argument(invocation, 2));
    struct work work = call->work;
    if (LIKELY(name))
        call_add(call, &work, FIELD_KERNEL, name);
    if (LIKELY(global && dimensions >= 1 && dimensions <= 3)) {
        add_dimension(call, &work, global, local, 0);
        if (dimensions > 1)
            add_dimension(call, &work, global, local, 1);
        if (dimensions > 2)
            add_dimension(call, &work, global, local, 2);
    }
    work_store(call->work.words, work);
}

DECODER(opencl_launch)
{
    describe_launch(invocation, (uint32_t)argument(invocation, 3), argument_pointer(invocation, 5),
                    argument_pointer(invocation, 6));
}

DECODER(opencl_launch_task)
{
    static const uint64_t one = 1;
    describe_launch(invocation, 1, &one, &one);
}
