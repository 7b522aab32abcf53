/*
 * Describes a kernel's launch, which is the call that programs make most. A decoder first tries
 * launch_describe_quickly() on lookups that call nothing, and otherwise takes a general way.
 */
#pragma once

#include "hooks/decode.h"

/* The bits for a value that is known to fit its place. */
ALWAYS_INLINE uint64_t placed(enum field field, uint64_t value)
{
    return (value << work_places[field].shift) + ((uint64_t)1 << work_places[field].shift);
}

/* Non-zero for all values that do not fit their place, and for some that do. */
ALWAYS_INLINE uint64_t is_large(enum field field, uint64_t value)
{
    return value >> (work_places[field].bits - 1);
}

/* For a call with no work yet. `block` may be null. False, and nothing is set, for a rare launch.
 */
ALWAYS_INLINE bool launch_describe_quickly(struct call *call, uint64_t stream, uint64_t name,
                                           const uint64_t *grid, const uint64_t *block)
{
    if (UNLIKELY(!stream || !name ||
                 is_large(FIELD_KERNEL, name) | is_large(FIELD_GRID_X, grid[0]) |
                     is_large(FIELD_GRID_Z, grid[1] | grid[2]) |
                     (block ? is_large(FIELD_BLOCK_X, block[0] | block[1] | block[2]) : 0)))
        return false;
    uint64_t block_bits = block
                              ? placed(FIELD_BLOCK_X, block[0]) + placed(FIELD_BLOCK_Y, block[1]) +
                                    placed(FIELD_BLOCK_Z, block[2])
                              : 0;
    SHARED_STORE(call->work.words[1], stream + placed(FIELD_KERNEL, name));
    SHARED_STORE(call->work.words[2],
                 placed(FIELD_GRID_X, grid[0]) + placed(FIELD_GRID_Y, grid[1]));
    SHARED_STORE(call->work.words[3], block_bits + placed(FIELD_GRID_Z, grid[2]));
    return true;
}

/* For any launch, of a call that has its stream. `name` may be 0, and `block` null. */
static inline void launch_describe(struct call *call, uint64_t name, const uint64_t *grid,
                                   const uint64_t *block)
{
    struct work work = call->work;
    if (name)
        call_add(call, &work, FIELD_KERNEL, name);
#pragma GCC unroll 3
    for (unsigned i = 0; grid && i < 3; i++) {
        call_add(call, &work, FIELD_GRID_X + i, grid[i]);
        if (block)
            call_add(call, &work, FIELD_BLOCK_X + i, block[i]);
    }
    work_store(call->work.words, work);
}
