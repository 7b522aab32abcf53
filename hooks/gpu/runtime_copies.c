/* The copies that CUDA and HIP take in structures and lists. */
#include "hooks/allocations.h"
#include "hooks/gpu/runtime_api.h"

struct volume_end {
    uint64_t array;
    uint64_t position[3];
    struct pitched memory;
};

/* cudaMemcpy3DParms */
struct volume_copy {
    struct volume_end source;
    struct volume_end destination;
    struct extent extent;
    uint32_t kind;
};

/* cudaMemcpy3DPeerParms */
struct peer_copy {
    struct volume_end source;
    int32_t source_device;
    struct volume_end destination;
    int32_t destination_device;
    struct extent extent;
};

/* Either array is null where that end is plain memory. */
static void add_volume(const struct function *function, struct list_sum *sum,
                       enum direction direction, const struct extent *extent, uint64_t one_array,
                       uint64_t other_array)
{
    uint64_t size = one_array ? gpu_element_size(function, one_array) : !other_array;
    if (!size && other_array)
        size = gpu_element_size(function, other_array);
    sum_add(sum, direction, size * extent->width * extent->height * extent->depth);
    sum->lacks_bytes |= !size;
}

static uint64_t address_of(const struct volume_end *end)
{
    return end->array ? ON_DEVICE : end->memory.address;
}

void gpu_describe_volume_copy(struct call *call, const struct function *function,
                              const void *parameters)
{
    const struct volume_copy *copy = parameters;
    if (!copy)
        return;
    struct list_sum sum = {0};
    enum direction direction = gpu_direction(
        function->runtime, copy->kind, address_of(&copy->destination), address_of(&copy->source));
    add_volume(function, &sum, direction, &copy->extent, copy->source.array,
               copy->destination.array);
    sum.is_pageable =
        allocations_is_pageable(direction, copy->kind != KIND_DEFAULT,
                                address_of(&copy->destination), address_of(&copy->source));
    sum_describe(call, function, sum);
}

DECODER(gpu_copy_volume)
{
    gpu_describe_volume_copy(invocation->call, function, argument_pointer(invocation, 1));
}

DECODER(gpu_copy_peer_volume)
{
    const struct peer_copy *copy = argument_pointer(invocation, 1);
    if (!copy)
        return;
    struct list_sum sum = {0};
    add_volume(function, &sum, DIRECTION_D2D, &copy->extent, copy->source.array,
               copy->destination.array);
    sum_describe(invocation->call, function, sum);
}

static uint64_t array_of(const struct cuda_operand *operand)
{
    return operand->type == CUDA_OPERAND_ARRAY ? operand->handle : 0;
}

static uint64_t place_of(const struct cuda_operand *operand)
{
    return operand->type == CUDA_OPERAND_ARRAY ? ON_DEVICE : operand->handle;
}

DECODER(gpu_copy_volume_list)
{
    const struct cuda_batch_copy *copy = argument_pointer(invocation, function->at[0]);
    if (!copy)
        return;
    struct list_sum sum = {0};
    for (uint64_t left = function->at[1] ? argument(invocation, function->at[1]) : 1; left;
         left--, copy++) {
        uint64_t destination = place_of(&copy->destination);
        uint64_t source = place_of(&copy->source);
        enum direction direction = allocations_direction(destination, source);
        add_volume(function, &sum, direction, &copy->extent, array_of(&copy->source),
                   array_of(&copy->destination));
        sum.is_pageable |= allocations_is_pageable(direction, false, destination, source);
    }
    sum_describe(invocation->call, function, sum);
}

DECODER(gpu_prefetch)
{
    int32_t target = (int32_t)argument(invocation, 3);
    bool to_device = function->at[0] ? target == CUDA_LOCATION_DEVICE : target >= 0;
    call_set(invocation->call, FIELD_DIRECTION, to_device ? DIRECTION_H2D : DIRECTION_D2H);
}
