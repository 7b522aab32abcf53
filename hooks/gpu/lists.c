/* Adds up batches of copies and of ranges. */
#include "hooks/gpu/lists.h"

#include "hooks/allocations.h"
#include "hooks/gpu/gpu.h"

void sum_describe(struct call *call, const struct function *function, struct list_sum sum)
{
    if (sum.is_pageable && gpu_copy_is_async(call, function))
        call_flag(call, FLAG_PAGEABLE);
    if (!sum.lacks_bytes)
        call_set(call, FIELD_BYTES, sum.bytes);
    if (sum.directions && !(sum.directions & (sum.directions - 1)))
        call_set(call, FIELD_DIRECTION, (uint64_t)__builtin_ctz(sum.directions));
}

DECODER(gpu_copy_list)
{
    unsigned skipped = function->at[0];
    const uint64_t *destinations = argument_pointer(invocation, 1);
    const uint64_t *sources = argument_pointer(invocation, 2 + skipped);
    const uint64_t *sizes = argument_pointer(invocation, 3 + skipped);
    if (!destinations || !sources || !sizes)
        return;
    struct list_sum sum = {0};
    for (uint64_t i = 0; i < argument(invocation, 4 + skipped); i++) {
        enum direction direction = allocations_direction(destinations[i], sources[i]);
        sum_add(&sum, direction, sizes[i]);
        sum.is_pageable |= allocations_is_pageable(direction, false, destinations[i], sources[i]);
    }
    sum_describe(invocation->call, function, sum);
}

DECODER(gpu_sum_sizes)
{
    const uint64_t *sizes = argument_pointer(invocation, function->at[0]);
    struct list_sum sum = {.lacks_bytes = !sizes};
    for (uint64_t i = 0; sizes && i < argument(invocation, function->at[1]); i++)
        sum.bytes += sizes[i];
    sum_describe(invocation->call, function, sum);
}
