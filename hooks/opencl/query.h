/* OpenCL's constants, and the questions that decoders put about objects just created. */
#pragma once

#include "buffer/pages.h"
#include "hooks/hook.h"

/* From the OpenCL specification, so that the build needs no SDK. */
enum {
    CL_COMPLETE = 0,
    CL_PROFILING_INFO_NOT_AVAILABLE = -7,
    CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST = -14,
    CL_INVALID_VALUE = -30,

    CL_DEVICE_TYPE = 0x1000,
    CL_DEVICE_NAME = 0x102b,
    CL_DEVICE_EXTENSIONS = 0x1030,
    CL_DEVICE_PARENT_DEVICE = 0x1042,
    CL_DEVICE_EXTENSIONS_WITH_VERSION = 0x1060,
    CL_DEVICE_UUID_KHR = 0x106a,
    CL_DEVICE_PCI_BUS_INFO_KHR = 0x410f,
    CL_CONTEXT_DEVICES = 0x1081,
    CL_QUEUE_DEVICE = 0x1091,
    CL_QUEUE_REFERENCE_COUNT = 0x1092,
    CL_QUEUE_PROPERTIES = 0x1093,
    CL_QUEUE_PROPERTIES_ARRAY = 0x1098,
    CL_IMAGE_ELEMENT_SIZE = 0x1111,
    CL_IMAGE_WIDTH = 0x1114, /* then the height and the depth */
    CL_IMAGE_ARRAY_SIZE = 0x1117,
    CL_KERNEL_FUNCTION_NAME = 0x1190,
    CL_EVENT_COMMAND_QUEUE = 0x11d0,
    CL_EVENT_REFERENCE_COUNT = 0x11d2,
    CL_EVENT_COMMAND_EXECUTION_STATUS = 0x11d3,
    CL_PROFILING_COMMAND_QUEUED = 0x1280,
    CL_PROFILING_COMMAND_START = 0x1282,
    CL_PROFILING_COMMAND_END = 0x1283,

    CL_DEVICE_TYPE_CPU = 1 << 1,
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE = 1 << 0,
    CL_QUEUE_PROFILING_ENABLE = 1 << 1,
    CL_QUEUE_ON_DEVICE = 1 << 2,
    CL_MEM_ON_HOST = 1 << 3 | 1 << 4, /* CL_MEM_USE_HOST_PTR and CL_MEM_ALLOC_HOST_PTR */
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

/* A property that is text, or null. Give it back with opencl_text_free(). */
static inline char *opencl_text(info_function *get, uint64_t object, uint32_t name, size_t *size)
{
    *size = 0;
    char *text = get && get(object, name, 0, NULL, size) == 0 ? pages_map(*size + 1) : NULL;
    if (text && get(object, name, *size, text, NULL) == 0)
        return text;
    pages_unmap(text, *size + 1);
    return NULL;
}

static inline void opencl_text_free(char *text, size_t size)
{
    pages_unmap(text, size + 1);
}

static inline void opencl_migration_direction(struct call *call, uint64_t flags)
{
    call_set(call, FIELD_DIRECTION,
             flags & CL_MIGRATE_MEM_OBJECT_HOST ? DIRECTION_D2H : DIRECTION_H2D);
}
