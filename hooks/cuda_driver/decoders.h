/* The decoders that the CUDA driver's table names. `at` lists the arguments that a row must give.
 */
#pragma once

#include "hooks/gpu/runtime_api.h"

extern const struct runtime cuda_driver_runtime;

/* resolver.c */
DECODER(cuda_driver_resolved);

/* contexts.c; all run after the call */
DECODER(cuda_driver_context_set);
DECODER(cuda_driver_context_pushed);
DECODER(cuda_driver_context_destroyed);
DECODER(cuda_driver_context_used); /* the first argument, or the current one if that is null */
DECODER(cuda_driver_device_told);
DECODER(cuda_driver_primary_retained);
DECODER(cuda_driver_primary_released);
DECODER(cuda_driver_primary_reset);
DECODER(cuda_driver_green_converted);
DECODER(cuda_driver_green_stream_created);

/* The references to a primary context that we have seen taken and not given back. */
uint32_t cuda_driver_references(uint64_t device);

/* kernels.c */
DECODER(cuda_driver_function_found);     /* after; `at` as for gpu_kernel_found */
DECODER(cuda_driver_module_found);       /* after */
DECODER(cuda_driver_kernels_enumerated); /* after */
DECODER(cuda_driver_library_unload);     /* before */
DECODER(cuda_driver_launch_grid);        /* before; at[1]: the grid's width and height, or 0 */
DECODER(cuda_driver_launched);           /* after; at: kernel */
DECODER(cuda_driver_launched_list);      /* after */

/* After a call that has shown the kernel's handle to be valid. */
void cuda_driver_name_launched(struct invocation *invocation, const struct function *function,
                               uint64_t kernel);

/* After a context has gone, and its modules with it. */
void cuda_driver_forget_functions(const struct invocation *invocation,
                                  const struct function *function);

/* copies.c */
void cuda_driver_describe_copy_3d(struct call *call, const struct function *function,
                                  const struct cuda_copy_3d *copy);
DECODER(cuda_driver_copy_2d); /* before; the first argument is a struct cuda_copy_2d */
DECODER(cuda_driver_copy_3d); /* before; the first argument is a struct cuda_copy_3d */
DECODER(cuda_driver_size_32); /* before; `at` as for gpu_fill, but the sizes have 32 bits */

/* memory.c; all run after the call unless it says otherwise */
DECODER(cuda_driver_pool_created);   /* at: the argument that points to its location, the offset */
DECODER(cuda_driver_pool_allocated); /* the row's bytes */
DECODER(cuda_driver_physical_created);
DECODER(cuda_driver_physical_retained);
DECODER(cuda_driver_physical_release); /* before */
DECODER(cuda_driver_mapped);
DECODER(cuda_driver_range_told); /* the address, then its size if the caller wants that */
DECODER(cuda_driver_range_imported);
