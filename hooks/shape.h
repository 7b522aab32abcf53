/* Three sizes in one word, for runtimes that set a launch's shape ahead of the launch. */
#pragma once

#include "buffer/call.h"

enum { SHAPE_Y_AT = 26, SHAPE_Z_AT = 48 };

/* 0, which stands for an unknown shape, if a size does not fit. */
static inline uint64_t shape_pack(uint32_t x, uint32_t y, uint32_t z)
{
    if (x >> SHAPE_Y_AT || y >> (SHAPE_Z_AT - SHAPE_Y_AT) || z >> (64 - SHAPE_Z_AT))
        return 0;
    return x | (uint64_t)y << SHAPE_Y_AT | (uint64_t)z << SHAPE_Z_AT;
}

/* Like call_add(). `first` is FIELD_GRID_X or FIELD_BLOCK_X. */
ALWAYS_INLINE void shape_add(struct call *call, struct work *work, enum field first, uint64_t shape)
{
    if (!shape)
        return;
    call_add(call, work, first, shape % (1ULL << SHAPE_Y_AT));
    call_add(call, work, first + 1, shape % (1ULL << SHAPE_Z_AT) >> SHAPE_Y_AT);
    call_add(call, work, first + 2, shape >> SHAPE_Z_AT);
}
