/* The decoders that OpenCL's table names. `at` lists the arguments that a row must give. */
#pragma once

#include "hooks/handle_map.h"
#include "hooks/hook.h"

extern const struct runtime opencl_runtime;
extern const struct timer opencl_timer;
extern HIDDEN struct handle_map opencl_queues; /* {hook_new_stream()} */

/* devices.c */
DECODER(opencl_context_created);
DECODER(opencl_queue_created);
DECODER(opencl_resolved); /* at: name */

/* kernels.c */
DECODER(opencl_kernel_created);
DECODER(opencl_kernels_created);
DECODER(opencl_kernel_cloned);
DECODER(opencl_kernel_retain);
DECODER(opencl_kernel_release);
DECODER(opencl_launch);
DECODER(opencl_launch_task);

/* For a call that has clEnqueueNDRangeKernel's arguments, `shift` places further on. */
void opencl_describe_kernel(struct invocation *invocation, unsigned shift);

/* command_buffers.c */
enum command {
    COMMAND_KERNEL,
    COMMAND_COPY,
    COMMAND_RECTANGLE,
    COMMAND_POINTER_COPY,
    COMMAND_FILL
};
#define AT_COMMAND 2
DECODER(opencl_commands_created); /* at: the queues; the buffer that it copies, or 0 */
DECODER(opencl_commands_retain);
DECODER(opencl_commands_release);
DECODER(opencl_command_added); /* at: size or region, and image, as in version 0.9.0; the command */
DECODER(opencl_commands_enqueue);

/* programs.c */
DECODER(opencl_program_from_parts); /* at: the sources or binaries */
DECODER(opencl_program_from_block);
DECODER(opencl_program_unknown); /* for one that is made or changed in another way */
DECODER(opencl_program_retain);
DECODER(opencl_program_release);
DECODER(opencl_program_built); /* at: the number of headers, if it takes any */

/* memory.c */
DECODER(opencl_allocate); /* at: flags, if it has them */
DECODER(opencl_buffer_created);
DECODER(opencl_pipe_created);
DECODER(opencl_image_created); /* at[1]: description, if it has one */
DECODER(opencl_image_shared);
DECODER(opencl_memory_retain);
DECODER(opencl_memory_release);
DECODER(opencl_migrate);
DECODER(opencl_rectangle);    /* at: region */
DECODER(opencl_image_region); /* at: region, image */
DECODER(opencl_map);          /* at[2]: flags */
DECODER(opencl_map_image);    /* at: region, image, flags */
DECODER(opencl_mapped);       /* at[2]: flags; at[3]: the pointer, unless it is the result */
DECODER(opencl_unmap);        /* at: pointer */

/* pointers.c */
DECODER(opencl_device_pointer_created);
DECODER(opencl_host_pointer_created);
DECODER(opencl_pointer_free);  /* at: pointer */
DECODER(opencl_pointers_free); /* of a list of them */
DECODER(opencl_pointers_migrate);
DECODER(opencl_pointer_copy);

/* After an allocation: flags it if its device is known, and returns that plus one; or 0. */
uint64_t opencl_gained(struct call *call);

/* For a call that frees memory: `gained` is what opencl_gained() returned for it. */
void opencl_lost(struct call *call, uint64_t gained);

/* Sets the call's device if the context has only one. */
void opencl_context_device(struct call *call, uint64_t context);
