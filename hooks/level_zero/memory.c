/* Level Zero's regions and images: how many bytes a call concerns, and which way they go. */
#include "hooks/allocations.h"
#include "hooks/level_zero/decoders.h"

/* ze_copy_region_t, whose width is in bytes, and ze_image_region_t, whose width is in pixels. */
struct image_region {
    uint32_t origin[3];
    uint32_t width, height, depth;
};

/* ze_physical_mem_desc_t */
struct physical_description {
    uint32_t type;
    const void *next;
    uint32_t flags;
    uint64_t size;
};

/* ze_image_desc_t */
struct level_zero_image {
    uint32_t type;
    const void *next;
    uint32_t flags;
    uint32_t kind;
    uint32_t layout;
    uint32_t rest_of_format[5];
    uint64_t width;
    uint32_t height, depth, layers;
};

/* ze_image_type_t */
enum { IMAGE_1D, IMAGE_1D_ARRAY, IMAGE_2D, IMAGE_2D_ARRAY, IMAGE_3D, IMAGE_BUFFER };

/* By ze_image_format_layout_t. A planar format has the average over its planes. */
static const uint8_t pixel_bits[] = {
    8,  16, 32, 16, 32, 32, 64, 64, 128, 32, 32, 16, 16, 16, /* 8 to 4_4_4_4 */
    8,  12, 16, 16, 16, 16, 32, 24, 32,  24, 16, 24, 32, 32, /* Y8 to P216 */
    8,  16, 16, 8,  8,  64, 32, 12, 12,  8,  16, 16, 24, 24, /* P8 to RGBP */
    24, 24, 48, 96,                                          /* BRGP to 32_32_32 */
};

/* Beside the bits of a pixel: the image owns no memory. */
#define IS_VIEW ((uint64_t)1 << 8)

static struct handle_map images; /* {its bytes, the bits of a pixel}; 0 if they are not known */

/* A flat region may give its depth as 0. */
static uint64_t elements_of(const struct image_region *region)
{
    return (uint64_t)region->width * region->height * GREATER(region->depth, 1);
}

DECODER(level_zero_copy_region)
{
    const struct image_region *source = argument_pointer(invocation, 7);
    if (source)
        call_set(invocation->call, FIELD_BYTES, elements_of(source));
    call_set(invocation->call, FIELD_DIRECTION,
             allocations_direction(argument(invocation, 2), argument(invocation, 6)));
}

DECODER(level_zero_physical_create)
{
    const struct physical_description *description = argument_pointer(invocation, 3);
    if (description)
        call_set(invocation->call, FIELD_BYTES, description->size);
}

DECODER(level_zero_physical_created)
{
    enum { ON_HOST = 2 };
    const struct physical_description *description = argument_pointer(invocation, 3);
    if (description && !(description->flags & ON_HOST))
        owned_gain(invocation->call, function, argument_written(invocation, 4));
}

/* The extents that an image's kind does not have are ignored, whatever they hold. */
static struct handle_value measure(const struct level_zero_image *image)
{
    if (image && image->kind == IMAGE_BUFFER)
        return (struct handle_value){image->width, 8};
    if (!image || image->layout >= COUNT_OF(pixel_bits))
        return (struct handle_value){0};
    uint64_t pixels = image->width;
    if (image->kind >= IMAGE_2D)
        pixels *= image->height;
    if (image->kind == IMAGE_3D)
        pixels *= image->depth;
    if (image->kind == IMAGE_1D_ARRAY || image->kind == IMAGE_2D_ARRAY)
        pixels *= image->layers;
    return (struct handle_value){pixels * pixel_bits[image->layout] / 8, pixel_bits[image->layout]};
}

DECODER(level_zero_image_created)
{
    struct handle_value image = measure(argument_pointer(invocation, 3));
    handle_map_create(&images, argument_written(invocation, 4), image);
    if (image.first)
        call_set(invocation->call, FIELD_BYTES, image.first);
    owned_gain(invocation->call, function, argument_written(invocation, 4));
}

DECODER(level_zero_view_created)
{
    struct handle_value view = measure(argument_pointer(invocation, 3));
    view.second |= IS_VIEW;
    handle_map_create(&images, argument_written(invocation, 5), view);
}

DECODER(level_zero_image_destroy)
{
    struct handle_value image;
    if (handle_map_release(&images, argument(invocation, 1), &image) && image.first &&
        !(image.second & IS_VIEW))
        call_set(invocation->call, FIELD_BYTES, image.first);
    owned_lose(invocation->call, function, argument(invocation, 1));
}

/* No region means the whole image. */
DECODER(level_zero_image_copy)
{
    const uint8_t *at = function->at;
    const struct image_region *region = at[3] ? argument_pointer(invocation, at[3]) : NULL;
    struct handle_value image;
    if (handle_map_get(&images, argument(invocation, at[2]), &image) && image.first)
        call_set(invocation->call, FIELD_BYTES,
                 region ? elements_of(region) * (image.second & ~IS_VIEW) / 8 : image.first);
    call_set(invocation->call, FIELD_DIRECTION,
             allocations_direction(at[0] ? argument(invocation, at[0]) : ON_DEVICE,
                                   at[1] ? argument(invocation, at[1]) : ON_DEVICE));
}
