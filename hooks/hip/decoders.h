/* The decoders that only HIP's table names. `at` lists the arguments that a row must give. */
#pragma once

#include "hooks/gpu/runtime_api.h"

extern const struct runtime hip_runtime;

/* runtime.c */
DECODER(hip_resolved);     /* after */
DECODER(hip_context_set);  /* after; at: context */
DECODER(hip_context_told); /* after */

/* launches.c */
DECODER(hip_launch_work_items);   /* before */
DECODER(hip_launch_by_reference); /* before */

/* memory.c */
void hip_describe_copy_3d(struct invocation *invocation, const struct function *function,
                          const void *copy);
DECODER(hip_physical_created); /* after */
DECODER(hip_copied_2d);        /* after */
DECODER(hip_copied_3d);        /* after */
