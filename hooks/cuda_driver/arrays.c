/* The sizes of arrays, which are handles and count in elements. */
#include "hooks/cuda_driver/decoders.h"

static struct handle_map arrays; /* {the bytes of an element, those of the whole or 0} */

/* By CUarray_format. Compressed, packed and planar formats are left out. */
static uint64_t element_size(uint32_t format, uint64_t channels)
{
    static const uint8_t channel_sizes[] = {[0x01] = 1, [0x02] = 2, [0x03] = 4, [0x08] = 1,
                                            [0x09] = 2, [0x0a] = 4, [0x10] = 2, [0x20] = 4};
    /* From 0xc0 on, the format includes the number of channels. */
    static const uint8_t normalized_sizes[] = {1, 2, 4, 2, 4, 8, 1, 2, 4, 2, 4, 8};
    if (format < COUNT_OF(channel_sizes))
        return channel_sizes[format] * channels;
    return format - 0xc0 < COUNT_OF(normalized_sizes) ? normalized_sizes[format - 0xc0] : 0;
}

static uint64_t at_level(uint64_t extent, uint32_t level)
{
    return GREATER(extent >> level, 1);
}

static void note_array(struct invocation *invocation, const struct function *function,
                       const struct cuda_array_3d *array, uint32_t levels)
{
    uint64_t element = element_size(array->format, array->channels);
    bool has_layers = array->flags & (CUDA_ARRAY_IS_LAYERED | CUDA_ARRAY_IS_CUBEMAP);
    uint64_t longest = array->width | array->height | (has_layers ? 0 : array->depth);
    uint64_t bytes = 0;
    /* The driver also stops at the level that has one element. */
    for (uint32_t level = 0; level < LESSER(levels, 64) && longest >> level; level++)
        bytes += element * at_level(array->width, level) * at_level(array->height, level) *
                 at_level(array->depth, has_layers ? 0 : level);
    if (array->flags & (CUDA_ARRAY_IS_SPARSE | CUDA_ARRAY_IS_MAPPED_LATER))
        bytes = 0;
    handle_map_create(&arrays, argument_written(invocation, 1),
                      (struct handle_value){element, bytes});
    if (bytes)
        call_set(invocation->call, FIELD_BYTES, bytes);
    owned_gain(invocation->call, function, argument_written(invocation, 1));
}

DECODER(cuda_driver_array_created)
{
    const struct cuda_array_2d *flat = argument_pointer(invocation, 2);
    if (!flat)
        return;
    struct cuda_array_3d array = {flat->width, flat->height, 0, flat->format, flat->channels, 0};
    note_array(invocation, function, &array, 1);
}

DECODER(cuda_driver_array_3d_created)
{
    const struct cuda_array_3d *array = argument_pointer(invocation, 2);
    uint32_t levels = function->at[0] ? (uint32_t)argument(invocation, function->at[0]) : 1;
    if (array)
        note_array(invocation, function, array, GREATER(levels, 1));
}

DECODER(cuda_driver_level_found)
{
    handle_map_create(&arrays, argument_written(invocation, 1),
                      (struct handle_value){cuda_driver_element_size(argument(invocation, 2)), 0});
}

DECODER(cuda_driver_array_destroy)
{
    struct handle_value array;
    if (handle_map_release(&arrays, argument(invocation, 1), &array) && array.second)
        call_set(invocation->call, FIELD_BYTES, array.second);
    owned_lose(invocation->call, function, argument(invocation, 1));
}

uint64_t cuda_driver_element_size(uint64_t array)
{
    return handle_map_first(&arrays, array);
}
