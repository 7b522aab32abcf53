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
                   (struct extent){argument(invocation, 3), argument(invocation, 4), 1}, 1,
                   (uint32_t)argument(invocation, 5));
}

DECODER(gpu_array_3d_allocated)
{
    gpu_note_array(invocation, function, described_size(invocation),
                   *extent_argument(invocation, 3, 0), 1,
                   (uint32_t)argument_after(invocation, 4, 1));
}

DECODER(gpu_mipmap_allocated)
{
    gpu_note_array(invocation, function, described_size(invocation),
                   *extent_argument(invocation, 3, 0), (uint32_t)argument_after(invocation, 4, 1),
                   (uint32_t)argument_after(invocation, 5, 1));
}
