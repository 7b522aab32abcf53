/*
 * The CUDA driver's structures and constants that decoders read. The CUDA runtime and HIP have many
 * with the same layouts. The tests hold them against cuda.h.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* CUmemorytype */
enum { CUDA_MEMORY_HOST = 1, CUDA_MEMORY_DEVICE, CUDA_MEMORY_ARRAY, CUDA_MEMORY_UNIFIED };

/* One end of a 2D or 3D copy. */
struct cuda_copy_end {
    uint32_t type;
    uint64_t host;
    uint64_t device;
    uint64_t array;
};

/* CUDA_MEMCPY2D */
struct cuda_copy_2d {
    struct {
        uint64_t origin[2];
        struct cuda_copy_end memory;
        uint64_t pitch;
    } source, destination;
    uint64_t width; /* in bytes */
    uint64_t height;
};

/* CUDA_MEMCPY3D and CUDA_MEMCPY3D_PEER */
struct cuda_copy_3d {
    struct {
        uint64_t origin[3];
        uint64_t level;
        struct cuda_copy_end memory;
        uint64_t context;
        uint64_t pitch;
        uint64_t height;
    } source, destination;
    uint64_t width; /* in bytes */
    uint64_t height;
    uint64_t depth;
};

/* cudaExtent. The width counts elements where an array takes part, and bytes otherwise. */
struct extent {
    uint64_t width;
    uint64_t height;
    uint64_t depth;
};

/* CUmemcpy3DOperandType */
enum { CUDA_OPERAND_ARRAY = 2 };

/* CUDA_MEMCPY3D_BATCH_OP */
struct cuda_batch_copy {
    struct cuda_operand {
        uint32_t type;
        uint64_t handle; /* an address or an array */
        uint64_t layout[3];
    } source, destination;
    struct extent extent;
    uint32_t order;
    uint32_t flags;
};

/* The start of CUlaunchConfig */
struct cuda_launch_config {
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t shared_bytes;
    uint64_t stream;
};

/* The start of CUDA_LAUNCH_PARAMS */
struct cuda_listed_launch {
    uint64_t kernel;
    struct cuda_launch_config config;
};

/* CUgraphNodeType, and two that only HIP has */
enum {
    CUDA_NODE_KERNEL,
    CUDA_NODE_COPY,
    CUDA_NODE_FILL,
    CUDA_NODE_GRAPH = 4,
    CUDA_NODE_CONDITIONAL = 13,
    HIP_NODE_FROM_SYMBOL = 12,
    HIP_NODE_TO_SYMBOL = 13,
};

/* CUDA_KERNEL_NODE_PARAMS. Its first form ends before `kernel`. */
struct cuda_kernel_node {
    uint64_t function;
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t shared_bytes;
    uint64_t arguments[2];
    uint64_t kernel;
};

/* The start of hipKernelNodeParams */
struct hip_kernel_node {
    uint32_t block[3];
    uint64_t extra;
    uint64_t function;
    uint32_t grid[3];
};

/* CUDA_MEMSET_NODE_PARAMS */
struct cuda_fill_node {
    uint64_t address;
    uint64_t pitch;
    uint32_t value;
    uint32_t element_size;
    uint64_t width;
    uint64_t height;
};

/* hipMemsetParams */
struct hip_fill_node {
    uint64_t address;
    uint32_t element_size;
    uint64_t height;
    uint64_t pitch;
    uint32_t value;
    uint64_t width;
};

/* The start of CUgraphNodeParams */
struct cuda_any_node {
    uint32_t type;
    uint32_t reserved[3];
    uint64_t words[1];
};

/* Where CUDA_MEMCPY_NODE_PARAMS and hipMemcpyNodeParams have their copy. */
#define CUDA_COPY_IN_NODE 16

/* CUmemLocationType */
enum {
    CUDA_LOCATION_DEVICE = 1,
    CUDA_LOCATION_HOST,
    CUDA_LOCATION_HOST_NUMA,
    CUDA_LOCATION_HOST_NUMA_CURRENT
};

/* CUmemLocation */
struct cuda_location {
    uint32_t type;
    int32_t id;
};

/* Where CUmemAllocationProp and CUmemPoolProps have their location. */
#define CUDA_LOCATION_IN_PROPERTIES 8

/* CUDA_ARRAY_DESCRIPTOR */
struct cuda_array_2d {
    uint64_t width;
    uint64_t height;
    uint32_t format;
    uint32_t channels;
};

/* CUDA_ARRAY3D_DESCRIPTOR */
struct cuda_array_3d {
    uint64_t width;
    uint64_t height;
    uint64_t depth;
    uint32_t format;
    uint32_t channels;
    uint32_t flags;
};

enum {
    CUDA_ARRAY_IS_LAYERED = 0x01,
    CUDA_ARRAY_IS_CUBEMAP = 0x04,
    CUDA_ARRAY_IS_SPARSE = 0x40,
    CUDA_ARRAY_IS_MAPPED_LATER = 0x80,
};

enum { CUDA_RESOLVE_PER_THREAD = 2 };

/* CUresult */
enum { CUDA_NOT_INITIALIZED = 3, CUDA_NOT_READY = 600 };

/* The release whose headers the table was derived from. */
#define CUDA_TABLE_RELEASE 13020

static inline bool cuda_location_is_host(uint32_t type)
{
    return type >= CUDA_LOCATION_HOST && type <= CUDA_LOCATION_HOST_NUMA_CURRENT;
}
