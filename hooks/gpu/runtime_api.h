/*
 * The decoders for the structures that CUDA's two layers and HIP have with the same layouts.
 * The comment on a decoder lists the arguments that a row must give in `at`.
 */
#pragma once

#include "hooks/gpu/cuda_structures.h"
#include "hooks/gpu/graphs.h"
#include "hooks/gpu/lists.h"

/* cudaPitchedPtr */
struct pitched {
    uint64_t address;
    uint64_t pitch;
    uint64_t width;
    uint64_t height;
};

/* arrays.c */

/* The bytes of one element of an array, or 0 if we did not see it made. */
uint64_t gpu_element_size(const struct function *function, uint64_t array);

/* Sets the call's bytes, unless `element_size` is 0. A height or depth of 0 counts as 1. */
void gpu_note_array(struct invocation *invocation, const struct function *function,
                    uint64_t element_size, struct extent extent, uint32_t levels, uint32_t flags);

DECODER(gpu_array_created);      /* after; cuArrayCreate */
DECODER(gpu_array_3d_created);   /* after; cuArray3DCreate; at: the number of mipmap levels, or 0 */
DECODER(gpu_mipmap_level_found); /* after; cudaGetMipmappedArrayLevel */
DECODER(gpu_array_release);      /* before; cudaFreeArray */

/* runtime_memory.c */

/* These find their arguments in the same places in every function. */
DECODER(gpu_volume_allocated);   /* after; cudaMalloc3D */
DECODER(gpu_array_allocated);    /* after; cudaMallocArray */
DECODER(gpu_array_3d_allocated); /* after; cudaMalloc3DArray */
DECODER(gpu_mipmap_allocated);   /* after; cudaMallocMipmappedArray */
DECODER(gpu_fill_volume);        /* before; cudaMemset3D; the Async form's row has no stream */

/* runtime_copies.c */

void gpu_describe_volume_copy(struct call *call, const struct function *function,
                              const void *parameters);
DECODER(gpu_copy_volume);      /* before; cudaMemcpy3D */
DECODER(gpu_copy_peer_volume); /* before; cudaMemcpy3DPeer */
DECODER(gpu_copy_volume_list); /* after; at: the operations, their number or 0 for one */
DECODER(gpu_prefetch);         /* before; at: 1 if it takes a cudaMemLocation, not a device */

/* runtime_launches.c */

DECODER(gpu_launch_configured); /* before; cudaLaunchKernelExC */

/* A launch on several devices is described by its first. at: the word that holds the stream */
DECODER(gpu_launch_listed);   /* before */
DECODER(gpu_listed_launched); /* after */
