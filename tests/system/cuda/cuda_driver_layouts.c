/* Compiles only if the decoders' structures and constants agree with the toolkit's. */
/* lint: -I$CUDA/include */
#include "hooks/gpu/cuda_structures.h"
#include "tests/mocks/cuda_driver.h"

#define EQUAL(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #theirs);
#define MEMBER(ours, member, theirs, their_member)                                                 \
    EQUAL(offsetof(struct ours, member), offsetof(theirs, their_member))                           \
    EQUAL(sizeof(((struct ours *)0)->member), sizeof(((theirs *)0)->their_member))

#define COPY(ours, theirs)                                                                         \
    EQUAL(sizeof(struct ours), sizeof(theirs))                                                     \
    MEMBER(ours, source.memory.type, theirs, srcMemoryType)                                        \
    MEMBER(ours, source.memory.device, theirs, srcDevice)                                          \
    MEMBER(ours, destination.memory.type, theirs, dstMemoryType)                                   \
    MEMBER(ours, destination.memory.device, theirs, dstDevice)                                     \
    MEMBER(ours, width, theirs, WidthInBytes)                                                      \
    MEMBER(ours, height, theirs, Height)

COPY(cuda_copy_2d, CUDA_MEMCPY2D)
COPY(cuda_copy_3d, CUDA_MEMCPY3D)
COPY(cuda_copy_3d, CUDA_MEMCPY3D_PEER)
MEMBER(cuda_batch_copy, destination.handle, CUDA_MEMCPY3D_BATCH_OP, dst.op.ptr.ptr)
MEMBER(cuda_batch_copy, extent, CUDA_MEMCPY3D_BATCH_OP, extent)
MEMBER(cuda_array_3d, flags, CUDA_ARRAY3D_DESCRIPTOR, Flags)
MEMBER(cuda_array_2d, channels, CUDA_ARRAY_DESCRIPTOR, NumChannels)
EQUAL(sizeof(struct cuda_batch_copy), sizeof(CUDA_MEMCPY3D_BATCH_OP))
EQUAL(sizeof(struct cuda_location), sizeof(CUmemLocation))
EQUAL(offsetof(struct cuda_launch_config, stream), offsetof(CUlaunchConfig, hStream))
EQUAL(offsetof(struct cuda_listed_launch, config.stream), offsetof(CUDA_LAUNCH_PARAMS, hStream))
EQUAL(CUDA_LOCATION_IN_PROPERTIES, offsetof(CUmemAllocationProp, location))
EQUAL(CUDA_LOCATION_IN_PROPERTIES, offsetof(CUmemPoolProps, location))
EQUAL(CUDA_LOCATION_HOST, CU_MEM_LOCATION_TYPE_HOST)
EQUAL(CUDA_LOCATION_HOST_NUMA_CURRENT, CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT)
EQUAL(CUDA_MEMORY_HOST, CU_MEMORYTYPE_HOST)
EQUAL(CUDA_MEMORY_UNIFIED, CU_MEMORYTYPE_UNIFIED)
EQUAL(CUDA_OPERAND_ARRAY, CU_MEMCPY_OPERAND_TYPE_ARRAY)
EQUAL(CUDA_ARRAY_IS_LAYERED, CUDA_ARRAY3D_LAYERED)
EQUAL(CUDA_ARRAY_IS_CUBEMAP, CUDA_ARRAY3D_CUBEMAP)
EQUAL(CUDA_ARRAY_IS_SPARSE, CUDA_ARRAY3D_SPARSE)
EQUAL(CUDA_ARRAY_IS_MAPPED_LATER, CUDA_ARRAY3D_DEFERRED_MAPPING)
EQUAL(CUDA_LOCATION_DEVICE, CU_MEM_LOCATION_TYPE_DEVICE)
EQUAL(CUDA_RESOLVE_PER_THREAD, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM)
EQUAL(CUDA_NOT_INITIALIZED, CUDA_ERROR_NOT_INITIALIZED)
EQUAL(CUDA_NOT_READY, CUDA_ERROR_NOT_READY)

int main(void)
{
    return CUDA_TABLE_RELEASE < CUDA_VERSION;
}
