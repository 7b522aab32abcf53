/* The runtime's memory functions that need more than another name. */
/* lint: -I$CUDA/include */
#include "tests/gpu/simulator/runtime/runtime.h"

cudaError_t cudaMalloc(void **address, size_t bytes)
{
    *address = NULL;
    return bytes ? CALL(cuMemAlloc, (CUdeviceptr *)address, bytes) : cudaSuccess;
}

cudaError_t cudaFree(void *address)
{
    runtime_enter();
    return address ? CALL(cuMemFree, (CUdeviceptr)address) : cudaSuccess;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind)
{
    if (kind == cudaMemcpyHostToDevice)
        return CALL(cuMemcpyHtoD, (CUdeviceptr)to, from, bytes);
    if (kind == cudaMemcpyDeviceToHost)
        return CALL(cuMemcpyDtoH, to, (CUdeviceptr)from, bytes);
    if (kind == cudaMemcpyDeviceToDevice)
        return CALL(cuMemcpyDtoD, (CUdeviceptr)to, (CUdeviceptr)from, bytes);
    return CALL(cuMemcpy, (CUdeviceptr)to, (CUdeviceptr)from, bytes);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    if (kind == cudaMemcpyHostToDevice)
        return CALL(cuMemcpyHtoDAsync, (CUdeviceptr)to, from, bytes, stream);
    if (kind == cudaMemcpyDeviceToHost)
        return CALL(cuMemcpyDtoHAsync, to, (CUdeviceptr)from, bytes, stream);
    if (kind == cudaMemcpyDeviceToDevice)
        return CALL(cuMemcpyDtoDAsync, (CUdeviceptr)to, (CUdeviceptr)from, bytes, stream);
    return CALL(cuMemcpyAsync, (CUdeviceptr)to, (CUdeviceptr)from, bytes, stream);
}

/* Unlike the driver, the runtime answers for pageable memory too. */
cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *address)
{
    unsigned type;
    *attributes = (struct cudaPointerAttributes){.type = cudaMemoryTypeUnregistered};
    if (DRIVER(cuPointerGetAttribute)(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                      (CUdeviceptr)address))
        return cudaSuccess;
    attributes->type = (enum cudaMemoryType)type;
    attributes->devicePointer = (void *)address;
    attributes->hostPointer = type == CU_MEMORYTYPE_HOST ? (void *)address : NULL;
    return CALL(cuPointerGetAttribute, &attributes->device, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                (CUdeviceptr)address);
}
