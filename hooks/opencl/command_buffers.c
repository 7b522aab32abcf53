/* What each command buffer of cl_khr_command_buffer holds, and the call that runs one. */
#include <string.h>

#include "hooks/allocations.h"
#include "hooks/decode.h"
#include "hooks/opencl/decoders.h"
#include "hooks/opencl/query.h"
#include "hooks/work_lists.h"

/* Version 0.9.5 gave copies and fills a third argument, which moved all that follow. */
#define VERSION_WITH_PROPERTIES (9U << 12 | 5U)

static struct handle_map buffers;  /* {its list, its first queue} */
static struct handle_map versions; /* a queue: {the extension's version on its device, or 0} */

static uint32_t ask_version(const struct invocation *invocation, uint64_t queue)
{
    struct {
        uint32_t version;
        char name[64];
    } * extensions; /* cl_name_version */
    uint64_t device =
        opencl_info(opencl_sibling(invocation, "clGetCommandQueueInfo"), queue, CL_QUEUE_DEVICE);
    info_function *get = (info_function *)opencl_sibling(invocation, "clGetDeviceInfo");
    size_t size = 0;
    char *answer =
        device ? opencl_text(get, device, CL_DEVICE_EXTENSIONS_WITH_VERSION, &size) : NULL;
    uint32_t version = 0;
    extensions = (void *)answer;
    for (size_t i = 0; answer && i < size / sizeof(*extensions); i++)
        if (strcmp(extensions[i].name, "cl_khr_command_buffer") == 0)
            version = extensions[i].version;
    opencl_text_free(answer, size);
    return version;
}

DECODER(opencl_commands_created)
{
    if (!invocation->result[0])
        return;
    uint64_t queue = argument_written(invocation, function->at[0]);
    uint64_t list = function->at[1]
                        ? handle_map_first(&buffers, argument(invocation, function->at[1]))
                        : work_list_empty();
    handle_map_create(&buffers, invocation->result[0], (struct handle_value){list, queue});
    handle_map_create(&versions, queue, (struct handle_value){ask_version(invocation, queue), 0});
}

DECODER(opencl_commands_retain)
{
    handle_map_retain(&buffers, argument(invocation, 1));
}

/* Before the call, since another thread may get the same handle as soon as it is free. */
DECODER(opencl_commands_release)
{
    struct handle_value ignored;
    handle_map_release(&buffers, argument(invocation, 1), &ignored);
}

static void describe_transfer(struct invocation *invocation, const struct function *function)
{
    uint64_t version =
        handle_map_first(&versions, handle_map_value(&buffers, argument(invocation, 1)).second);
    if (!version)
        return;
    unsigned shift = version >= VERSION_WITH_PROPERTIES;
    struct function moved = *function;
    moved.at[0] = (uint8_t)(function->at[0] + shift);
    moved.at[1] = (uint8_t)(function->at[1] + shift);
    if (function->at[1])
        opencl_image_region(invocation, &moved);
    else if (function->at[AT_COMMAND] == COMMAND_RECTANGLE)
        opencl_rectangle(invocation, &moved);
    else
        call_set(invocation->call, FIELD_BYTES, argument(invocation, moved.at[0]));
    if (function->at[AT_COMMAND] == COMMAND_POINTER_COPY)
        call_set(invocation->call, FIELD_DIRECTION,
                 allocations_direction(argument(invocation, 3 + shift),
                                       argument(invocation, 4 + shift)));
}

DECODER(opencl_command_added)
{
    enum command command = function->at[AT_COMMAND];
    if (command == COMMAND_KERNEL)
        opencl_describe_kernel(invocation, 2);
    else
        describe_transfer(invocation, function);
    work_list_append_call(&buffers, argument(invocation, 1), invocation->call,
                          command == COMMAND_KERNEL ? CATEGORY_LAUNCH
                          : command == COMMAND_FILL ? CATEGORY_MEMSET
                                                    : CATEGORY_MEMCPY);
}

/* It runs on the queues that it was made for, unless the call names others. */
DECODER(opencl_commands_enqueue)
{
    struct handle_value buffer = handle_map_value(&buffers, argument(invocation, 3));
    uint64_t queue = (uint32_t)argument(invocation, 1) ? argument_written(invocation, 2) : 0;
    decode_set_stream(invocation->call,
                      handle_map_first(&opencl_queues, queue ? queue : buffer.second));
    work_list_execute(invocation->call,
                      buffer.first
                          ? buffer.first
                          : work_list_of_item(work_item_unknown(
                                invocation->call, "(a command buffer whose work is not known)")));
}
