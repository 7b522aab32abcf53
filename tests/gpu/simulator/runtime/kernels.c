/* Keeps the kernels that a program registers, and loads each when it is first used. */
/* lint: -I$CUDA/include */
#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#include "tests/gpu/simulator/runtime/runtime.h"

struct binary {
    const void *image;
    CUlibrary library;
};

struct kernel {
    const void *on_host;
    const char *name;
    struct binary *binary;
    CUkernel loaded;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *kernels;
static _Thread_local cudaLaunchConfig_t pushed;

static int compare(const void *first, const void *second)
{
    const struct kernel *left = first, *right = second;
    return (left->on_host > right->on_host) - (left->on_host < right->on_host);
}

struct binary *__cudaRegisterFatBinary(const void *image)
{
    struct binary *binary = calloc(1, sizeof(*binary));
    binary->image = image;
    return binary;
}

void __cudaRegisterFunction(struct binary *binary, const void *on_host, char *on_device,
                            const char *name)
{
    struct kernel *kernel = malloc(sizeof(*kernel));
    *kernel = (struct kernel){on_host, name, binary, NULL};
    pthread_mutex_lock(&lock);
    tsearch(kernel, &kernels, compare);
    pthread_mutex_unlock(&lock);
}

static CUfunction function_of(const void *on_host)
{
    pthread_mutex_lock(&lock);
    struct kernel **found = tfind(&(struct kernel){.on_host = on_host}, &kernels, compare);
    struct kernel *kernel = found ? *found : NULL;
    CUlibrary *library = kernel ? &kernel->binary->library : NULL;
    if (kernel && !*library)
        DRIVER(cuLibraryLoadData)(library, kernel->binary->image, NULL, NULL, 0, NULL, NULL, 0);
    if (kernel && !kernel->loaded)
        DRIVER(cuLibraryGetKernel)(&kernel->loaded, *library, kernel->name);
    pthread_mutex_unlock(&lock);
    return kernel ? (CUfunction)kernel->loaded : NULL;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream)
{
    pushed = (cudaLaunchConfig_t){grid, block, shared, stream, NULL, 0};
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared,
                                       cudaStream_t *stream)
{
    *grid = pushed.gridDim;
    *block = pushed.blockDim;
    *shared = pushed.dynamicSmemBytes;
    *stream = pushed.stream;
    return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void *on_host, dim3 grid, dim3 block, void **arguments,
                             size_t shared, cudaStream_t stream)
{
    return CALL(cuLaunchKernel, function_of(on_host), grid.x, grid.y, grid.z, block.x, block.y,
                block.z, shared, stream, arguments, NULL);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *launch, const void *on_host,
                                void **arguments)
{
    return TRACED(cudaLaunchKernel(on_host, launch->gridDim, launch->blockDim, arguments,
                                   launch->dynamicSmemBytes, launch->stream));
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *on_host)
{
    runtime_enter();
    CUfunction function = function_of(on_host);
    *attributes = (struct cudaFuncAttributes){0};
    CALL(cuFuncGetAttribute, &attributes->numRegs, CU_FUNC_ATTRIBUTE_NUM_REGS, function);
    CALL(cuFuncGetAttribute, &attributes->ptxVersion, CU_FUNC_ATTRIBUTE_PTX_VERSION, function);
    CALL(cuFuncGetAttribute, &attributes->binaryVersion, CU_FUNC_ATTRIBUTE_BINARY_VERSION,
         function);
    return CALL(cuFuncGetAttribute, &attributes->maxThreadsPerBlock,
                CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *on_host,
                                                                   int threads, size_t shared,
                                                                   unsigned flags)
{
    return CALL(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, blocks, function_of(on_host),
                threads, shared, flags);
}

SUCCEEDS(__cudaRegisterFatBinaryEnd)
SUCCEEDS(__cudaRegisterVar)
SUCCEEDS(__cudaUnregisterFatBinary)
SUCCEEDS(cudaFuncSetAttribute)
