/* Level Zero's kernels: their names, and the shape of each launch. */
#include "hooks/level_zero/decoders.h"
#include "hooks/shape.h"

/* ze_kernel_desc_t */
struct kernel_description {
    uint32_t type;
    const void *next;
    uint32_t flags;
    const char *name;
};

static struct handle_map kernels; /* {the id of its name or 0, its group size as a shape} */

ALWAYS_INLINE struct handle_value kernel_of(uint64_t handle)
{
    struct handle_value kernel;
    return handle_map_get(&kernels, handle, &kernel) ? kernel : (struct handle_value){0};
}

uint64_t level_zero_kernel_name(uint64_t handle)
{
    return kernel_of(handle).first;
}

DECODER(level_zero_kernel_created)
{
    const struct kernel_description *description = argument_pointer(invocation, 2);
    const char *name = description ? description->name : NULL;
    handle_map_create(&kernels, argument_written(invocation, 3),
                      (struct handle_value){name ? invocation->linker->name_kernel(name) : 0, 0});
}

/* Before the call, since another thread may get the same handle as soon as it is free. */
DECODER(level_zero_kernel_destroy)
{
    handle_map_forget(&kernels, argument(invocation, 1));
}

/* Many programs set the same size before every launch, which then takes no lock. */
DECODER(level_zero_group_size_set)
{
    struct handle_value kernel = kernel_of(argument(invocation, 1));
    uint64_t size = shape_pack((uint32_t)argument(invocation, 2), (uint32_t)argument(invocation, 3),
                               (uint32_t)argument(invocation, 4));
    if (size != kernel.second)
        handle_map_create(&kernels, argument(invocation, 1),
                          (struct handle_value){kernel.first, size});
}

ALWAYS_INLINE void describe(struct call *call, struct handle_value kernel, const uint32_t *groups)
{
    struct work work = call->work;
    if (LIKELY(kernel.first))
        call_add(call, &work, FIELD_KERNEL, kernel.first);
    if (LIKELY(groups)) {
        call_add(call, &work, FIELD_GRID_X, groups[0]);
        call_add(call, &work, FIELD_GRID_Y, groups[1]);
        call_add(call, &work, FIELD_GRID_Z, groups[2]);
    }
    shape_add(call, &work, FIELD_BLOCK_X, kernel.second);
    work_store(call->work.words, work);
}

DECODER(level_zero_launch)
{
    describe(invocation->call, kernel_of(argument(invocation, 2)),
             function->at[0] ? argument_pointer(invocation, function->at[0]) : NULL);
}

/* The counts and the sizes take two words each: x and y, then z. */
DECODER(level_zero_launch_by_value)
{
    uint64_t counts = argument(invocation, 3);
    uint64_t sizes = argument(invocation, 5);
    uint32_t groups[] = {(uint32_t)counts, (uint32_t)(counts >> 32),
                         (uint32_t)argument(invocation, 4)};
    struct handle_value kernel = kernel_of(argument(invocation, 2));
    kernel.second =
        shape_pack((uint32_t)sizes, (uint32_t)(sizes >> 32), (uint32_t)argument(invocation, 6));
    describe(invocation->call, kernel, groups);
}
