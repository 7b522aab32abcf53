/* The devices' primary contexts, and each thread's stack of current ones. */
/* lint: -I$CUDA/include */
#include "tests/gpu/simulator/driver/driver.h"

enum { MOST_PUSHED = 16 };

static struct CUctx_st contexts[MOST_DEVICES];
static _Thread_local CUcontext stack[MOST_PUSHED];
static _Thread_local unsigned top;

CUcontext context_current(void)
{
    return stack[top];
}

struct tracing simulated_tracing = {.current_context = context_current};

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    LOCKED;
    if (device < 0 || device >= device_count())
        return CUDA_ERROR_INVALID_DEVICE;
    *context = &contexts[device];
    (*context)->device = device;
    (*context)->references++;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
    LOCKED;
    contexts[device].references--;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *is_active)
{
    *flags = 0;
    *is_active = contexts[device].references > 0;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    *context = stack[top];
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    stack[top] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context)
{
    if (top + 1 == MOST_PUSHED)
        return CUDA_ERROR_OUT_OF_MEMORY;
    stack[++top] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context)
{
    if (context)
        *context = stack[top];
    stack[top] = NULL;
    top -= top > 0;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice_v2(CUdevice *device, CUcontext context)
{
    context = context ? context : stack[top];
    if (context)
        *device = context->device;
    return context ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    return cuCtxGetDevice_v2(device, NULL);
}

CUresult cuCtxSynchronize_v2(CUcontext context)
{
    LOCKED;
    return context_wait(context ? context : stack[top]);
}

CUresult cuCtxSynchronize(void)
{
    return cuCtxSynchronize_v2(NULL);
}

CUresult cuCtxGetStreamPriorityRange(int *least, int *greatest)
{
    if (least)
        *least = 0;
    if (greatest)
        *greatest = -5;
    return CUDA_SUCCESS;
}

SUCCEEDS(cuDevicePrimaryCtxSetFlags_v2)
