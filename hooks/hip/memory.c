/*
 * Copies in the style of the CUDA driver. ROCm 6 renumbered the memory types and widened
 * HIP_MEMCPY3D under the same symbol versions, so these copies are read only after the call, when
 * the library can be told apart.
 */
#include "hooks/allocations.h"
#include "hooks/hip/decoders.h"

enum { ROCM_5, ROCM_6_OR_LATER };

static const struct {
    uint32_t host;
    uint32_t device;
    uint32_t array;
} memory_types[] = {[ROCM_5] = {0, 1, 2}, [ROCM_6_OR_LATER] = {1, 2, 10}};

/* HIP_MEMCPY3D */
#define COPY_3D(size)                                                                              \
    struct {                                                                                       \
        struct {                                                                                   \
            size position[4];                                                                      \
            struct cuda_copy_end memory;                                                           \
            size pitch_and_height[2];                                                              \
        } source, destination;                                                                     \
        size extent[3];                                                                            \
    }

typedef COPY_3D(uint32_t) narrow_copy_3d;
typedef COPY_3D(uint64_t) wide_copy_3d;

static uint64_t release_of(const struct invocation *invocation, const struct function *function)
{
    static struct handle_map releases;
    struct handle_value release;
    if (handle_map_get(&releases, invocation->real, &release))
        return release.first;
    /* The marker may have been found in another copy of the runtime. */
    uintptr_t marker = invocation->linker->sibling(invocation->real, "hipGetDevicePropertiesR0600");
    release.first =
        marker && invocation->linker->sibling(marker, function->name) == invocation->real
            ? ROCM_6_OR_LATER
            : ROCM_5;
    release.second = 0;
    handle_map_create(&releases, invocation->real, release);
    return release.first;
}

/* Unified memory has its address where device memory does. */
static uint64_t address_of(const struct cuda_copy_end *memory, uint64_t release)
{
    if (memory->type == memory_types[release].device || memory->type == memory_types[release].array)
        return ON_DEVICE;
    return memory->type == memory_types[release].host ? memory->host : memory->device;
}

static void describe(struct call *call, const struct function *function, uint64_t release,
                     const struct cuda_copy_end *destination, const struct cuda_copy_end *source,
                     uint64_t bytes)
{
    call_set(call, FIELD_BYTES, bytes);
    uint64_t to = address_of(destination, release);
    uint64_t from = address_of(source, release);
    gpu_describe_copy(call, function, allocations_direction(to, from), false, to, from);
}

DECODER(hip_copied_2d)
{
    const struct cuda_copy_2d *copy = argument_pointer(invocation, 1);
    if (copy)
        describe(invocation->call, function, release_of(invocation, function),
                 &copy->destination.memory, &copy->source.memory, copy->width * copy->height);
}

void hip_describe_copy_3d(struct invocation *invocation, const struct function *function,
                          const void *copy)
{
    const narrow_copy_3d *narrow = copy;
    const wide_copy_3d *wide = copy;
    if (!wide)
        return;
    if (release_of(invocation, function) == ROCM_5)
        describe(invocation->call, function, ROCM_5, &narrow->destination.memory,
                 &narrow->source.memory,
                 (uint64_t)narrow->extent[0] * narrow->extent[1] * narrow->extent[2]);
    else
        describe(invocation->call, function, ROCM_6_OR_LATER, &wide->destination.memory,
                 &wide->source.memory, wide->extent[0] * wide->extent[1] * wide->extent[2]);
}

DECODER(hip_copied_3d)
{
    hip_describe_copy_3d(invocation, function, argument_pointer(invocation, 1));
}

/* hipMemAllocationProp has had its location in this place since ROCm 6. */
DECODER(hip_physical_created)
{
    const char *properties = argument_pointer(invocation, 3);
    uint64_t device = gpu_device(function->runtime);
    if (properties && release_of(invocation, function) == ROCM_6_OR_LATER) {
        const struct cuda_location *location =
            (const void *)(properties + CUDA_LOCATION_IN_PROPERTIES);
        device = location->type == CUDA_LOCATION_DEVICE ? (uint32_t)location->id : NO_DEVICE;
    }
    owned_gain_on(invocation->call, function, argument_written(invocation, 1), device, 0);
}
