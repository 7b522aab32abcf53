/* The decoders that Intel CM's table names. A method's first argument is its object. */
#pragma once

#include "hooks/hook.h"

extern const struct runtime cm_runtime;

/* queues.c */
DECODER(cm_device_created); /* at: the adapter or 0, the display or 0 */
DECODER(cm_queue_created);
DECODER(cm_object_destroy); /* a device or a queue */

/* kernels.c */
DECODER(cm_kernel_created); /* at: where it was written */
DECODER(cm_kernel_cloned);
DECODER(cm_kernel_destroy);
DECODER(cm_kernel_destroyed);
DECODER(cm_thread_space_created);
DECODER(cm_group_space_created); /* at: the number of dimensions (no argument) */
DECODER(cm_launch);              /* at: the thread space or group space, or 0 */

/* memory.c */

/* The place in `at` of the argument by which a new object may lie in the host's own memory. */
#define AT_HOST_MEMORY 3

DECODER(cm_narrow_size);      /* at[1]: a size of 32 bits */
DECODER(cm_buffer_created);   /* at: where it was written */
DECODER(cm_surface_created);  /* at: where it was written, format, depth or 0 */
DECODER(cm_surface_imported); /* at: where they were written, their number or 0 */
DECODER(cm_memory_destroy);
DECODER(cm_surface_access); /* at: surface, the host's two strides or 0 */
