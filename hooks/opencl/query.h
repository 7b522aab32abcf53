/* OpenCL's constants, and the questions that decoders put about objects just created. */
#pragma once

#include "hooks/hook.h"

/* From the OpenCL specification, so that the build needs no SDK. */
enum {
    CL_DEVICE_PARENT_DEVICE = 0x1042,
    CL_CONTEXT_DEVICES = 0x1081,
    CL_IMAGE_ELEMENT_SIZE = 0x1111,
    CL_IMAGE_WIDTH = 0x1114, /* then the height and the depth */
    CL_IMAGE_ARRAY_SIZE = 0x1117,
    CL_KERNEL_FUNCTION_NAME = 0x1190,

    CL_MEM_COPY_HOST_PTR = 1 << 5,
    CL_MAP_READ = 1 << 0,
    CL_MAP_ANY_WRITE = 1 << 1 | 1 << 2, /* CL_MAP_WRITE and CL_MAP_WRITE_INVALIDATE_REGION */
    CL_MIGRATE_MEM_OBJECT_HOST = 1 << 0,
};

#define CL_DEVICE_TYPE_ALL 0xffffffffU

/* cl_image_desc */
struct image_description {
    uint64_t shape[8];
    uint64_t memory;
};

/* The shape of every clGet...Info function. */
typedef int32_t info_function(uint64_t object, uint32_t name, size_t size, void *value,
                              size_t *size_needed);

/* The real function of this name beside the one being called, or 0. */
static inline uintptr_t opencl_sibling(const struct invocation *invocation, const char *name)
{
    return invocation->linker->sibling(invocation->real, name);
}

/* A property that fits in a word, or 0 if the runtime does not give it. */
static inline uint64_t opencl_info(uintptr_t getter, uint64_t object, uint32_t name)
{
    uint64_t value = 0;
    bool known =
        getter && ((info_function *)getter)(object, name, sizeof(value), &value, NULL) == 0;
    return known ? value : 0;
}

static inline void opencl_migration_direction(struct call *call, uint64_t flags)
{
    call_set(call, FIELD_DIRECTION,
             flags & CL_MIGRATE_MEM_OBJECT_HOST ? DIRECTION_D2H : DIRECTION_H2D);
}
