/* Modules and launches. A kernel computes nothing, and its length follows from its threads. */
/* lint: -I$CUDA/include */
#include <string.h>

#include "tests/gpu/simulator/driver/driver.h"

/* Libraries are modules too, and their kernels are functions. */
struct CUmod_st {
    bool is_timed;
};

struct CUfunc_st {
    char *name;
    bool is_timed;
};

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    *module = malloc(sizeof(**module));
    (*module)->is_timed = strcmp(image, TIMED_IMAGE) == 0;
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count,
                            CUjit_option *options, void **values)
{
    return cuModuleLoadData(module, image);
}

CUresult cuModuleLoadFatBinary(CUmodule *module, const void *image)
{
    return cuModuleLoadData(module, image);
}

CUresult cuModuleLoad(CUmodule *module, const char *path)
{
    return cuModuleLoadData(module, "");
}

CUresult cuLibraryLoadData(CUlibrary *library, const void *image, CUjit_option *options,
                           void **values, unsigned count, CUlibraryOption *more, void **more_values,
                           unsigned more_count)
{
    return cuModuleLoadData((CUmodule *)library, image);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    *function = malloc(sizeof(**function));
    **function = (struct CUfunc_st){strdup(name), module->is_timed};
    return CUDA_SUCCESS;
}

CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *name)
{
    return cuModuleGetFunction((CUfunction *)kernel, (CUmodule)library, name);
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *bytes, CUmodule module, const char *name)
{
    const size_t enough = 64 << 20; /* the image is never read, so the true size is unknown */
    if (bytes)
        *bytes = enough;
    return cuMemAllocAsync(address, enough, NULL);
}

CUresult cuFuncGetName(const char **name, CUfunction function)
{
    *name = function->name;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
    static const int values[CU_FUNC_ATTRIBUTE_MAX] = {
        [CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = 1024,
        [CU_FUNC_ATTRIBUTE_NUM_REGS] = 32,
        [CU_FUNC_ATTRIBUTE_PTX_VERSION] = 90,
        [CU_FUNC_ATTRIBUTE_BINARY_VERSION] = 90,
        [CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = 48 << 10};
    *value = attribute < CU_FUNC_ATTRIBUTE_MAX ? values[attribute] : 0;
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, CUfunction function,
                                                              int threads, size_t shared,
                                                              unsigned flags)
{
    *blocks = threads > 64 ? 2048 / threads : 32;
    return CUDA_SUCCESS;
}

CUresult kernel_work(struct work *work, CUfunction kernel, struct shape shape, void **arguments)
{
    uint64_t threads = 1;
    for (int i = 0; i < 3; i++)
        threads *= (uint64_t)shape.grid[i] * shape.block[i];
    if (!kernel || !threads)
        return kernel ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_INVALID_HANDLE;
    uint64_t duration =
        kernel->is_timed ? *(uint64_t *)arguments[0] : KERNEL_NS + threads / THREADS_PER_NS;
    *work = (struct work){KERNEL, kernel->name, later(duration, EMPTY_KERNEL_NS), .shape = shape};
    return CUDA_SUCCESS;
}

static const char *name_of(CUfunction kernel)
{
    return kernel ? kernel->name : NULL;
}

static CUresult submit(CUfunction kernel, struct shape shape, CUstream stream, void **arguments)
{
    LOCKED;
    struct work work;
    CUresult status = kernel_work(&work, kernel, shape, arguments);
    return status ? status : stream_submit(stream_of(stream), &work, entered + LAUNCH_CALL_NS);
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void **arguments, void **extra)
{
    struct shape shape = {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}};
    return TRACED(name_of(kernel), submit(kernel, shape, stream, arguments));
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *launch, CUfunction kernel, void **arguments,
                          void **extra)
{
    struct shape shape = {{launch->gridDimX, launch->gridDimY, launch->gridDimZ},
                          {launch->blockDimX, launch->blockDimY, launch->blockDimZ}};
    return TRACED(name_of(kernel), submit(kernel, shape, launch->hStream, arguments));
}

/* The log still needs the names. */
SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuFuncSetAttribute)
SUCCEEDS(cuFuncSetCacheConfig)
