/* The sizes of CUDA's and HIP's arrays, which are handles and count in elements. */
#include "hooks/gpu/runtime_api.h"

/* {the bytes of an element, those of the whole or 0}. Both layers of CUDA see one handle. */
static struct handle_map *arrays_of(const struct function *function)
{
    static struct handle_map layers[2];
    return &layers[function->runtime->is_timed_below];
}

uint64_t gpu_element_size(const struct function *function, uint64_t array)
{
    return handle_map_first(arrays_of(function), array);
}

static uint64_t at_level(uint64_t size, uint32_t level)
{
    return GREATER(size >> level, 1);
}

/* Layers, or the faces of a cube, do not shrink from one level to the next. */
static uint64_t elements_of(struct extent extent, uint32_t levels, uint32_t flags)
{
    bool has_layers = flags & (CUDA_ARRAY_IS_LAYERED | CUDA_ARRAY_IS_CUBEMAP);
    uint64_t longest = extent.width | extent.height | (has_layers ? 0 : extent.depth);
    uint64_t elements = 0;
    /* The driver also stops at the level that has one element. */
    for (uint32_t level = 0; level < LESSER(levels, 64) && longest >> level; level++)
        elements += at_level(extent.width, level) * at_level(extent.height, level) *
                    at_level(extent.depth, has_layers ? 0 : level);
    return elements;
}

void gpu_note_array(struct invocation *invocation, const struct function *function,
                    uint64_t element_size, struct extent extent, uint32_t levels, uint32_t flags)
{
    uint64_t array = argument_written(invocation, 1);
    bool has_memory = !(flags & (CUDA_ARRAY_IS_SPARSE | CUDA_ARRAY_IS_MAPPED_LATER));
    uint64_t bytes = has_memory ? element_size * elements_of(extent, GREATER(levels, 1), flags) : 0;
    handle_map_create(arrays_of(function), array, (struct handle_value){element_size, bytes});
    if (bytes)
        call_set(invocation->call, FIELD_BYTES, bytes);
    owned_gain(invocation->call, function, array);
    gpu_device_used(invocation, function);
}

/* By CUarray_format. Compressed, packed and planar formats are left out. */
static uint64_t format_size(uint32_t format, uint64_t channels)
{
    static const uint8_t channel_sizes[] = {[0x01] = 1, [0x02] = 2, [0x03] = 4, [0x08] = 1,
                                            [0x09] = 2, [0x0a] = 4, [0x10] = 2, [0x20] = 4};
    /* From 0xc0 on, the format includes the number of channels. */
    static const uint8_t normalized_sizes[] = {1, 2, 4, 2, 4, 8, 1, 2, 4, 2, 4, 8};
    if (format < COUNT_OF(channel_sizes))
        return channel_sizes[format] * channels;
    return format - 0xc0 < COUNT_OF(normalized_sizes) ? normalized_sizes[format - 0xc0] : 0;
}

DECODER(gpu_array_created)
{
    const struct cuda_array_2d *array = argument_pointer(invocation, 2);
    if (array)
        gpu_note_array(invocation, function, format_size(array->format, array->channels),
                       (struct extent){array->width, array->height, 1}, 1, 0);
}

DECODER(gpu_array_3d_created)
{
    const struct cuda_array_3d *array = argument_pointer(invocation, 2);
    uint32_t levels = function->at[0] ? (uint32_t)argument(invocation, function->at[0]) : 1;
    if (array)
        gpu_note_array(invocation, function, format_size(array->format, array->channels),
                       (struct extent){array->width, array->height, array->depth}, levels,
                       array->flags);
}

DECODER(gpu_mipmap_level_found)
{
    handle_map_create(
        arrays_of(function), argument_written(invocation, 1),
        (struct handle_value){gpu_element_size(function, argument(invocation, 2)), 0});
}

DECODER(gpu_array_release)
{
    struct handle_value array;
    if (handle_map_release(arrays_of(function), argument(invocation, 1), &array) && array.second)
        call_set(invocation->call, FIELD_BYTES, array.second);
    owned_lose(invocation->call, function, argument(invocation, 1));
}
