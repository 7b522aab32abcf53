/* cuda_driver_memory PART: allocates, copies and fills in each way that the driver has. */
/* lint: -I$CUDA/include */
#include <string.h>

#include "tests/mocks/cuda_driver.h"

enum { A = 0x100000, B = 0x200000, C = 0x300000, D = 0x400000, HOST = 0x900000 };

static CUdeviceptr pointer;
static void *host;
static CUarray array;
static const CUmemLocation on_host = {CU_MEM_LOCATION_TYPE_HOST_NUMA, 0};
static const CUmemLocation on_device = {CU_MEM_LOCATION_TYPE_DEVICE, 0};

#define GIVING(value, call) (mock_gives(value, 0), call)

static void allocations(void)
{
    size_t pitch = 0;
    GIVING(A, cuMemAlloc_v2(&pointer, 1000));
    GIVING(B, cuMemAllocManaged(&pointer, 2000, CU_MEM_ATTACH_GLOBAL));
    GIVING(C, cuMemHostAlloc(&host, 3000, 0));
    mock_gives(D, 512);
    cuMemAllocPitch_v2(&pointer, &pitch, 500, 3, 4);
    cuMemcpy(A + 999, C, 1);
    cuMemcpy(HOST, B, 2);
    cuMemcpyAsync(D + 1535, A, 3, NULL);
    cuMemcpy(A + 1000, C, 4);
    cuMemFree_v2(A);
    cuMemFreeHost(host);
    cuMemcpy(A, B, 5);
    GIVING(A, cuMemAllocAsync(&pointer, 600, NULL));
    cuMemFreeAsync(A, NULL);
    GIVING(C, cuMemAllocHost_v2(&host, 700));
    cuMemHostRegister_v2(HANDLE(HOST), 800, 0);
    cuMemcpy(HOST, C, 6);
    cuMemHostUnregister(HANDLE(HOST));
    pointer = A;
    mock_fails(CUDA_ERROR_OUT_OF_MEMORY);
    cuMemAlloc_v2(&pointer, 1ULL << 40);
    cuMemcpy(A, HOST, 7);
}

static void mappings(void)
{
    CUmemoryPool pool = NULL;
    GIVING(0x50, cuMemPoolCreate(&pool, &(CUmemPoolProps){.location = on_host}));
    GIVING(A, cuMemAllocFromPoolAsync(&pointer, 100, pool, NULL));
    GIVING(B, cuMemAllocFromPoolAsync(&pointer, 200, HANDLE(0x60), NULL));
    cuMemcpy(A, B, 1);
    CUmemGenericAllocationHandle near = 0;
    CUmemGenericAllocationHandle far = 0;
    GIVING(0x70, cuMemCreate(&near, 4096, &(CUmemAllocationProp){.location = on_device}, 0));
    GIVING(0x80, cuMemCreate(&far, 8192, &(CUmemAllocationProp){.location = on_host}, 0));
    cuMemMap(C, 4096, 0, near, 0);
    cuMemMap(C + 4096, 4096, 0, near, 0);
    cuMemMap(D, 8192, 0, far, 0);
    cuMemcpy(C + 5000, D, 2);
    cuMemUnmap(C, 8192);
    cuMemcpy(C + 5000, C, 3);
    GIVING(near, cuMemRetainAllocationHandle(&near, NULL));
    cuMemRelease(near);
    cuMemRelease(near);
}

static void foreign(void)
{
    size_t size = 0;
    mock_gives(A, 64);
    cuModuleGetGlobal_v2(&pointer, &size, NULL, "table");
    mock_has_range(B, 128);
    GIVING(B, cuLibraryGetGlobal(&pointer, NULL, NULL, "table"));
    cuMemcpy(A + 63, B + 127, 1);
    mock_has_range(C, 256);
    GIVING(C, cuIpcOpenMemHandle_v2(&pointer, (CUipcMemHandle){{0}}, 0));
    cuMemcpy(HOST, C + 255, 2);
    cuIpcCloseMemHandle(C);
    cuMemPrefetchAsync(A, 10, CU_DEVICE_CPU, NULL);
    cuMemPrefetchAsync(A, 20, 0, NULL);
    cuMemPrefetchAsync_v2(A, 30, on_host, 0, NULL);
    cuMemPrefetchAsync_v2(A, 40, on_device, 0, NULL);
    cuMemDiscardBatchAsync((CUdeviceptr[]){A, B}, (size_t[]){1, 2}, 2, 0, NULL);
}

static void structures(void)
{
    GIVING(A, cuMemAlloc_v2(&pointer, 1000));
    CUDA_MEMCPY2D flat = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                          .srcDevice = A,
                          .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                          .WidthInBytes = 3,
                          .Height = 5};
    cuMemcpy2D_v2(&flat);
    flat.srcMemoryType = flat.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
    cuMemcpy2DAsync_v2(&flat, NULL);
    cuMemcpy3D_v2(&(CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                   .dstMemoryType = CU_MEMORYTYPE_HOST,
                                   .WidthInBytes = 3,
                                   .Height = 5,
                                   .Depth = 7});
    cuMemcpy3DPeer(&(CUDA_MEMCPY3D_PEER){.srcMemoryType = CU_MEMORYTYPE_ARRAY,
                                         .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                         .WidthInBytes = 2,
                                         .Height = 3,
                                         .Depth = 4});
    cuMemcpy2DUnaligned_v2(&(CUDA_MEMCPY2D){.WidthInBytes = 1, .Height = 1});
    cuMemcpy2D_v2(NULL);
    cuMemcpy3D_v2(NULL);
    /* The old structure is smaller, and must not be read as the new. */
    cuMemcpy2D(HANDLE(8));
    cuMemcpy3D(HANDLE(8));
}

static void batches(void)
{
    GIVING(A, cuMemAlloc_v2(&pointer, 1000));
    CUdeviceptr near[] = {A, A + 100, HOST};
    CUdeviceptr far[] = {HOST, HOST, A};
    size_t sizes[] = {10, 20, 40};
    cuMemcpyBatchAsync(near, far, sizes, 2, NULL, NULL, 0, NULL, NULL);
    cuMemcpyBatchAsync_v2(near, far, sizes, 3, NULL, NULL, 0, NULL);
    mock_fails(CUDA_ERROR_INVALID_VALUE);
    cuMemcpyBatchAsync_v2(near, far, sizes, SIZE_MAX, NULL, NULL, 0, NULL);
    GIVING(0x50, cuArrayCreate_v2(&array, &(CUDA_ARRAY_DESCRIPTOR){10, 0, CU_AD_FORMAT_FLOAT, 2}));
    CUmemcpy3DOperand linear = {CU_MEMCPY_OPERAND_TYPE_POINTER, .op.ptr.ptr = A};
    CUmemcpy3DOperand outside = {CU_MEMCPY_OPERAND_TYPE_POINTER, .op.ptr.ptr = HOST};
    CUmemcpy3DOperand opaque = {CU_MEMCPY_OPERAND_TYPE_ARRAY, .op.array.array = array};
    CUDA_MEMCPY3D_BATCH_OP copies[] = {{linear, outside, {2, 3, 4}}, {opaque, outside, {5, 1, 1}}};
    cuMemcpy3DBatchAsync_v2(2, copies, 0, NULL);
    cuArrayDestroy(array);
    cuMemcpy3DBatchAsync(2, copies, NULL, 0, NULL);
}

static void arrays(void)
{
    CUmipmappedArray levels = NULL;
    CUDA_ARRAY3D_DESCRIPTOR shape = {8, 4, 2, CU_AD_FORMAT_UNORM_INT16X2, 2, 0};
    GIVING(0x50, cuArray3DCreate_v2(&array, &shape));
    GIVING(0x60, cuMipmappedArrayCreate(&levels, &shape, 99));
    cuMipmappedArrayDestroy(levels);
    shape.Flags = CUDA_ARRAY3D_LAYERED;
    GIVING(0x60, cuMipmappedArrayCreate(&levels, &shape, 2));
    shape.Flags = CUDA_ARRAY3D_SPARSE;
    GIVING(0x70, cuArray3DCreate_v2(&array, &shape));
    GIVING(0x80, cuArrayCreate_v2(&array, &(CUDA_ARRAY_DESCRIPTOR){8, 8, CU_AD_FORMAT_NV12, 3}));
}

int main(int count, char **arguments)
{
#define PART(name) (strcmp(arguments[count - 1], #name) == 0 && (name(), true))
    return !(PART(allocations) || PART(mappings) || PART(foreign) || PART(structures) ||
             PART(batches) || PART(arrays));
}
