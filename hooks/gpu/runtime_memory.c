/* Arrays and volumes, whose sizes the CUDA runtime and HIP take in structures. */
#include "hooks/allocations.h"
#include "hooks/gpu/runtime_api.h"

/* cudaChannelFormatDesc */
struct channels {
    int32_t bits[4];
    uint32_t kind;
};

/* In the other kinds, planar or compressed, the channels' bits do not add up to an element. */
enum { KIND_FLOAT = 2, KIND_FIRST_NORMALIZED = 5, KIND_LAST_NORMALIZED = 16 };

/* Layers, or the faces of a cube, do not shrink from one level of a mipmap to the next. */
enum { ARRAY_LAYERED = 1, ARRAY_CUBEMAP = 4 };

/* {the bytes of an element, the bytes of the whole or 0} */
static struct handle_map arrays;

/*
 * A structure of more than two words takes no register on x86-64, where it lies on the stack after
 * `words_before` others. On aarch64 argument `number` points to it.
 */
static const struct extent *extent_argument(const struct invocation *invocation, unsigned number,
                                            unsigned words_before)
{
#if defined(__x86_64__)
    return (const void *)(invocation->stack + words_before);
#else
    return argument_pointer(invocation, number);
#endif
}

/* Argument `number`, which follows that many large structures. */
static uint64_t argument_after(const struct invocation *invocation, unsigned number,
                               unsigned structures)
{
#if defined(__x86_64__)
    number -= structures;
#endif
    return argument(invocation, number);
}

/* On aarch64 the callee owns the copy, but no runtime changes it. */
DECODER(gpu_volume_allocated)
{
    const struct pitched *made = argument_pointer(invocation, 1);
    const struct extent *extent = extent_argument(invocation, 2, 0);
    if (!made)
        return;
    uint64_t bytes = made->pitch * extent->height * extent->depth;
    call_set(invocation->call, FIELD_BYTES, bytes);
    allocations_add(made->address, bytes, true);
    owned_gain(invocation->call, function, made->address);
    gpu_device_used(invocation, function);
}

DECODER(gpu_fill_volume)
{
    const struct extent *extent =
        extent_argument(invocation, 3, sizeof(struct pitched) / sizeof(uint64_t));
    if (!function->stream)
        gpu_set_stream(invocation->call, function, argument_after(invocation, 4, 2));
    call_set(invocation->call, FIELD_BYTES, extent->width * extent->height * extent->depth);
}

uint64_t gpu_element_size(uint64_t array)
{
    return handle_map_first(&arrays, array);
}

static uint64_t elements_of(struct extent extent)
{
    return extent.width * GREATER(extent.height, 1) * GREATER(extent.depth, 1);
}

void gpu_note_array(struct invocation *invocation, const struct function *function,
                    uint64_t element_size, struct extent extent)
{
    uint64_t bytes = element_size * elements_of(extent);
    handle_map_create(&arrays, argument_written(invocation, 1),
                      (struct handle_value){element_size, bytes});
    if (bytes)
        call_set(invocation->call, FIELD_BYTES, bytes);
    owned_gain(invocation->call, function, argument_written(invocation, 1));
    gpu_device_used(invocation, function);
}

static uint64_t described_size(const struct invocation *invocation)
{
    const struct channels *channels = argument_pointer(invocation, 2);
    if (!channels || channels->kind > KIND_LAST_NORMALIZED ||
        (channels->kind > KIND_FLOAT && channels->kind < KIND_FIRST_NORMALIZED))
        return 0;
    uint64_t bits = 0;
    for (size_t i = 0; i < COUNT_OF(channels->bits); i++)
        bits += (uint32_t)channels->bits[i];
    return bits / 8;
}

DECODER(gpu_array_allocated)
{
    gpu_note_array(invocation, function, described_size(invocation),
                   (struct extent){argument(invocation, 3), argument(invocation, 4), 1});
}

DECODER(gpu_array_3d_allocated)
{
    gpu_note_array(invocation, function, described_size(invocation),
                   *extent_argument(invocation, 3, 0));
}

DECODER(gpu_mipmap_allocated)
{
    struct extent level = *extent_argument(invocation, 3, 0);
    uint32_t levels = (uint32_t)argument_after(invocation, 4, 1);
    bool keeps_depth = argument_after(invocation, 5, 1) & (ARRAY_LAYERED | ARRAY_CUBEMAP);
    uint64_t elements = elements_of(level);
    for (; levels > 1 && (level.width | level.height | (keeps_depth ? 0 : level.depth)) > 1;
         levels--) {
        level = (struct extent){GREATER(level.width / 2, 1), level.height / 2,
                                keeps_depth ? level.depth : level.depth / 2};
        elements += elements_of(level);
    }
    gpu_note_array(invocation, function, described_size(invocation),
                   (struct extent){elements, 1, 1});
}

DECODER(gpu_mipmap_level_found)
{
    handle_map_create(&arrays, argument_written(invocation, 1),
                      (struct handle_value){gpu_element_size(argument(invocation, 2)), 0});
}

DECODER(gpu_array_release)
{
    struct handle_value array;
    if (handle_map_release(&arrays, argument(invocation, 1), &array) && array.second)
        call_set(invocation->call, FIELD_BYTES, array.second);
    owned_lose(invocation->call, function, argument(invocation, 1));
}
