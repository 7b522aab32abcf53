/* Intel CM's kernels and thread spaces, and what they tell about a launch. */
#include "hooks/cm/decoders.h"
#include "hooks/handle_map.h"
#include "hooks/shape.h"

/* Nothing is forgotten: a new object at the same address replaces the old. */
static struct handle_map kernels; /* {the id of its name, or 0} */
static struct handle_map spaces;  /* {grid, block} as shapes */

/*
 * Kernels are added to a task inside the driver, out of sight, so a launch has a name only while
 * just one kernel exists. This holds their number in units of ONE_KERNEL, plus the sum of their
 * ids.
 */
static _Atomic uint64_t living;

#define ONE_KERNEL ((uint64_t)1 << 42)

static void note_kernel(struct call *call, uint64_t kernel, uint64_t name)
{
    handle_map_create(&kernels, kernel, (struct handle_value){name, 0});
    atomic_fetch_add_explicit(&living, ONE_KERNEL + name, memory_order_relaxed);
    if (name)
        call_set(call, FIELD_KERNEL, name);
}

DECODER(cm_kernel_created)
{
    const char *name = argument_pointer(invocation, 3);
    note_kernel(invocation->call, argument_written(invocation, function->at[0]),
                name ? invocation->linker->name_kernel(name) : 0);
}

DECODER(cm_kernel_cloned)
{
    note_kernel(invocation->call, argument_written(invocation, 2),
                handle_map_first(&kernels, argument(invocation, 3)));
}

/* Before the call, which clears the caller's pointer. */
DECODER(cm_kernel_destroy)
{
    uint64_t name = handle_map_first(&kernels, argument_written(invocation, 2));
    if (name)
        call_set(invocation->call, FIELD_KERNEL, name);
}

DECODER(cm_kernel_destroyed)
{
    uint64_t name = call_get(invocation->call, FIELD_KERNEL, 0);
    if (name)
        atomic_fetch_sub_explicit(&living, ONE_KERNEL + name, memory_order_relaxed);
}

static uint64_t shape_at(const struct invocation *invocation, unsigned first, unsigned dimensions)
{
    return shape_pack((uint32_t)argument(invocation, first),
                      (uint32_t)argument(invocation, first + 1),
                      dimensions == 3 ? (uint32_t)argument(invocation, first + 2) : 1);
}

DECODER(cm_thread_space_created)
{
    handle_map_create(&spaces, argument_written(invocation, 4),
                      (struct handle_value){shape_at(invocation, 2, 2), 0});
}

/* The threads of a group come first, then the groups, then the result. */
DECODER(cm_group_space_created)
{
    unsigned dimensions = function->at[0];
    handle_map_create(&spaces, argument_written(invocation, 2 + 2 * dimensions),
                      (struct handle_value){shape_at(invocation, 2 + dimensions, dimensions),
                                            shape_at(invocation, 2, dimensions)});
}

DECODER(cm_launch)
{
    struct call *call = invocation->call;
    struct work work = call->work;
    uint64_t only = atomic_load_explicit(&living, memory_order_relaxed) - ONE_KERNEL;
    if (only && only < ONE_KERNEL)
        call_add(call, &work, FIELD_KERNEL, only);
    struct handle_value space;
    if (function->at[0] && handle_map_get(&spaces, argument(invocation, function->at[0]), &space)) {
        shape_add(call, &work, FIELD_GRID_X, space.first);
        shape_add(call, &work, FIELD_BLOCK_X, space.second);
    }
    work_store(call->work.words, work);
}
