/* Intel CM's buffers and surfaces: how many bytes a call concerns. */
#include "hooks/cm/decoders.h"
#include "hooks/gpu/owned.h"
#include "hooks/handle_map.h"

#define FOURCC(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (d) << 24)

static struct handle_map objects; /* {bytes, a surface's height << 32 | the bytes of a row} */

/* By CM_SURFACE_FORMAT. A planar format has the average over its planes; an unknown one has 0. */
static uint64_t pixel_bits(uint32_t format)
{
    static const struct {
        uint8_t bits;
        uint32_t formats[14];
    } sizes[] = {
        /* A8, P8, L8, R8UN, R8U, IA44 */
        {8, {28, 41, 50, 61, 62, 112, FOURCC('4', '0', '0', 'P'), FOURCC('Y', '8', 'U', 'N')}},
        {12,
         {FOURCC('N', 'V', '1', '2'), FOURCC('Y', 'V', '1', '2'), FOURCC('I', '4', '2', '0'),
          FOURCC('4', '1', '1', 'P'), FOURCC('4', '1', '1', 'R'), FOURCC('I', 'M', 'C', '3')}},
        /* A8P8, R8G8UN, A8L8, R16UN, R16U, V8U8, D16, L16, R16F */
        {16,
         {40, 49, 51, 56, 57, 60, 80, 81, 111, FOURCC('U', 'Y', 'V', 'Y'),
          FOURCC('Y', 'U', 'Y', '2'), FOURCC('4', '2', '2', 'H'), FOURCC('4', '2', '2', 'V'),
          FOURCC('P', '2', '0', '8')}},
        {24,
         {FOURCC('P', '0', '1', '0'), FOURCC('P', '0', '1', '2'), FOURCC('P', '0', '1', '6'),
          FOURCC('4', '4', '4', 'P'), FOURCC('R', 'G', 'B', 'P'), FOURCC('B', 'G', 'R', 'P')}},
        /* A8R8G8B8, X8R8G8B8, A2B10G10R10, A8B8G8R8, R16G16UN, R32U, R32S, R32F */
        {32,
         {21, 22, 31, 32, 35, 42, 71, 114, FOURCC('A', 'Y', 'U', 'V'), FOURCC('Y', '2', '1', '0'),
          FOURCC('Y', '2', '1', '6'), FOURCC('Y', '4', '1', '0'), FOURCC('P', '2', '1', '6')}},
        /* A16B16G16R16, A16B16G16R16F */
        {64, {36, 113, FOURCC('Y', '4', '1', '6')}},
        /* R32G32B32A32F */
        {128, {115}},
    };
    for (size_t i = 0; format && i < COUNT_OF(sizes); i++)
        for (size_t j = 0; j < COUNT_OF(sizes[i].formats); j++)
            if (sizes[i].formats[j] == format)
                return sizes[i].bits;
    return 0;
}

DECODER(cm_narrow_size)
{
    call_set(invocation->call, FIELD_BYTES, (uint32_t)argument(invocation, function->at[1]));
}

static void gain(struct invocation *invocation, const struct function *function)
{
    unsigned of_host = function->at[AT_HOST_MEMORY];
    if (!of_host || !argument(invocation, of_host))
        owned_gain(invocation->call, function, argument_written(invocation, function->at[0]));
}

DECODER(cm_buffer_created)
{
    handle_map_create(&objects, argument_written(invocation, function->at[0]),
                      (struct handle_value){call_get(invocation->call, FIELD_BYTES, 0), 0});
    gain(invocation, function);
}

DECODER(cm_surface_created)
{
    const uint8_t *at = function->at;
    uint64_t width = (uint32_t)argument(invocation, 2);
    uint64_t height = (uint32_t)argument(invocation, 3);
    uint64_t depth = at[2] ? (uint32_t)argument(invocation, at[2]) : 1;
    uint64_t bits = pixel_bits((uint32_t)argument(invocation, at[1]));
    uint64_t bytes = width * height * depth * bits / 8;
    /* In the planar formats that can be copied, the first plane holds two thirds. */
    uint64_t row = width * (bits % 3 ? bits : bits / 3 * 2) / 8;
    handle_map_create(&objects, argument_written(invocation, at[0]),
                      (struct handle_value){bytes, height << 32 | (uint32_t)row});
    if (bytes)
        call_set(invocation->call, FIELD_BYTES, bytes);
    gain(invocation, function);
}

/* Their sizes are not known, and their addresses may be those of a destroyed device's objects. */
DECODER(cm_surface_imported)
{
    const uint64_t *surfaces = argument_pointer(invocation, function->at[0]);
    uint32_t count = function->at[1] ? (uint32_t)argument(invocation, function->at[1]) : 1;
    for (uint32_t i = 0; surfaces && i < count; i++)
        handle_map_forget(&objects, surfaces[i]);
}

/* Before the call, which clears the caller's pointer. */
DECODER(cm_memory_destroy)
{
    struct handle_value object;
    if (handle_map_release(&objects, argument_written(invocation, 2), &object) && object.first)
        call_set(invocation->call, FIELD_BYTES, object.first);
    owned_lose(invocation->call, function, argument_written(invocation, 2));
}

/* A stride that is less than the surface's extent cuts the copy short; 0 means the extent. */
static uint64_t cut(uint64_t bytes, uint32_t extent, uint32_t stride)
{
    return stride && stride < extent ? bytes * stride / extent : bytes;
}

DECODER(cm_surface_access)
{
    const uint8_t *at = function->at;
    struct handle_value surface;
    if (!handle_map_get(&objects, argument(invocation, at[0]), &surface) || !surface.first)
        return;
    uint64_t bytes = surface.first;
    if (at[1]) {
        bytes = cut(bytes, (uint32_t)surface.second, (uint32_t)argument(invocation, at[1]));
        bytes = cut(bytes, (uint32_t)(surface.second >> 32), (uint32_t)argument(invocation, at[2]));
    }
    call_set(invocation->call, FIELD_BYTES, bytes);
}
