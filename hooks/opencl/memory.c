/* OpenCL's buffers, images and mappings: how many bytes a call concerns, and which way they go. */
#include "hooks/handle_map.h"
#include "hooks/opencl/decoders.h"
#include "hooks/opencl/query.h"

/* {bytes allocated or 0, opencl_gained() << 32 | bytes of a pixel or 0} */
static struct handle_map objects;
static struct handle_map mappings; /* {bytes, whether the host may write them} */

static void note_initial_copy(struct call *call, uint64_t flags)
{
    if (flags & CL_MEM_COPY_HOST_PTR)
        call_set(call, FIELD_DIRECTION, DIRECTION_H2D);
}

DECODER(opencl_allocate)
{
    opencl_context_device(invocation->call, argument(invocation, 1));
    if (function->at[0])
        note_initial_copy(invocation->call, argument(invocation, function->at[0]));
}

uint64_t opencl_gained(struct call *call)
{
    if (!call_has(call, FIELD_DEVICE))
        return 0;
    call_flag(call, FLAG_ALLOCATES);
    return call_get(call, FIELD_DEVICE, 0) + 1;
}

void opencl_lost(struct call *call, uint64_t gained)
{
    if (!gained)
        return;
    call_flag(call, FLAG_FREES);
    call_set(call, FIELD_DEVICE, gained - 1);
}

static void note_object(struct invocation *invocation, const struct function *function,
                        uint64_t pixel)
{
    uint64_t bytes = call_get(invocation->call, FIELD_BYTES, 0);
    bool is_on_host = function->at[0] && argument(invocation, function->at[0]) & CL_MEM_ON_HOST;
    uint64_t gained = bytes && !is_on_host ? opencl_gained(invocation->call) : 0;
    handle_map_create(&objects, invocation->result[0],
                      (struct handle_value){bytes, gained << 32 | (uint32_t)pixel});
}

DECODER(opencl_buffer_created)
{
    note_object(invocation, function, 0);
}

DECODER(opencl_pipe_created)
{
    uint64_t packet = (uint32_t)argument(invocation, 3);
    call_set(invocation->call, FIELD_BYTES, packet * (uint32_t)argument(invocation, 4));
    opencl_buffer_created(invocation, function);
}

/* The runtime is asked for a pixel's size, because vendors keep adding formats. */
DECODER(opencl_image_created)
{
    uint64_t image = invocation->result[0];
    uintptr_t get = opencl_sibling(invocation, "clGetImageInfo");
    uint64_t pixel = opencl_info(get, image, CL_IMAGE_ELEMENT_SIZE);
    uint64_t bytes = pixel;
    for (uint32_t extent = CL_IMAGE_WIDTH; extent <= CL_IMAGE_ARRAY_SIZE; extent++) {
        uint64_t pixels = opencl_info(get, image, extent);
        bytes *= GREATER(pixels, 1);
    }
    /* An image made over a buffer or another image allocates nothing. */
    const struct image_description *description =
        function->at[1] ? argument_pointer(invocation, function->at[1]) : NULL;
    if (description && description->memory)
        bytes = 0;
    if (bytes)
        call_set(invocation->call, FIELD_BYTES, bytes);
    note_object(invocation, function, pixel);
}

DECODER(opencl_image_shared)
{
    uint64_t image = invocation->result[0];
    uint64_t pixel =
        opencl_info(opencl_sibling(invocation, "clGetImageInfo"), image, CL_IMAGE_ELEMENT_SIZE);
    handle_map_create(&objects, image, (struct handle_value){0, pixel});
}

DECODER(opencl_memory_retain)
{
    handle_map_retain(&objects, argument(invocation, 1));
}

DECODER(opencl_memory_release)
{
    struct handle_value object;
    if (!handle_map_release(&objects, argument(invocation, 1), &object) || !object.first)
        return;
    call_set(invocation->call, FIELD_BYTES, object.first);
    opencl_lost(invocation->call, object.second >> 32);
}

DECODER(opencl_migrate)
{
    const uint64_t *list = argument_pointer(invocation, 3);
    uint64_t bytes = 0;
    opencl_migration_direction(invocation->call, argument(invocation, 4));
    for (uint32_t i = 0; i < (uint32_t)argument(invocation, 2); i++) {
        struct handle_value object;
        if (!handle_map_get(&objects, list[i], &object) || !object.first)
            return;
        bytes += object.first;
    }
    call_set(invocation->call, FIELD_BYTES, bytes);
}

static void set_region(struct invocation *invocation, const struct function *function,
                       uint64_t element)
{
    const uint64_t *region = argument_pointer(invocation, function->at[0]);
    if (region)
        call_set(invocation->call, FIELD_BYTES, element * region[0] * region[1] * region[2]);
}

DECODER(opencl_rectangle)
{
    set_region(invocation, function, 1);
}

DECODER(opencl_image_region)
{
    struct handle_value image;
    if (handle_map_get(&objects, argument(invocation, function->at[1]), &image) &&
        (uint32_t)image.second)
        set_region(invocation, function, (uint32_t)image.second);
}

/* Mapping to read brings data to the host; mapping only to write sends data to the device. */
DECODER(opencl_map)
{
    uint64_t flags = argument(invocation, function->at[2]);
    bool only_writes = flags & CL_MAP_ANY_WRITE && !(flags & CL_MAP_READ);
    call_set(invocation->call, FIELD_DIRECTION, only_writes ? DIRECTION_H2D : DIRECTION_D2H);
}

DECODER(opencl_map_image)
{
    opencl_image_region(invocation, function);
    opencl_map(invocation, function);
}

DECODER(opencl_mapped)
{
    uint64_t pointer =
        function->at[3] ? argument(invocation, function->at[3]) : invocation->result[0];
    struct handle_value mapping = {call_get(invocation->call, FIELD_BYTES, 0),
                                   argument(invocation, function->at[2]) & CL_MAP_ANY_WRITE};
    /* An unmap does not say which of several maps at one address it ends. */
    handle_map_share(&mappings, pointer, mapping);
}

DECODER(opencl_unmap)
{
    uint64_t pointer = argument(invocation, function->at[0]);
    struct handle_value mapping;
    if (!handle_map_get(&mappings, pointer, &mapping))
        return;
    handle_map_release(&mappings, pointer, &mapping);
    if (mapping.first)
        call_set(invocation->call, FIELD_BYTES, mapping.first);
    if (mapping.second)
        call_set(invocation->call, FIELD_DIRECTION, DIRECTION_H2D);
}
