/* Reserved addresses are usable at once, so mapping memory into them has nothing left to do. */
/* lint: -I$CUDA/include */
#include "tests/gpu/simulator/driver/driver.h"

CUresult cuMemAddressReserve(CUdeviceptr *address, size_t bytes, size_t alignment,
                             CUdeviceptr wanted, unsigned long long flags)
{
    return cuMemAllocAsync(address, bytes, NULL);
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t bytes)
{
    return cuMemFreeAsync(address, NULL);
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t bytes,
                     const CUmemAllocationProp *properties, unsigned long long flags)
{
    static CUmemGenericAllocationHandle handles;
    LOCKED;
    *handle = ++handles;
    clock_wait_until(entered + ALLOCATION_CALL_NS);
    return CUDA_SUCCESS;
}

CUresult cuMemGetAllocationGranularity(size_t *bytes, const CUmemAllocationProp *properties,
                                       CUmemAllocationGranularity_flags flags)
{
    *bytes = 2 << 20;
    return CUDA_SUCCESS;
}

SUCCEEDS(cuMemMap)
SUCCEEDS(cuMemSetAccess)
SUCCEEDS(cuMemUnmap)
SUCCEEDS(cuMemRelease)
