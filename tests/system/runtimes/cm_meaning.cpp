/*
 * Makes each kind of Intel CM call once: linked if LINKED, else opening the runtime with the flags
 * in its argument. The mock driver follows no address, so some are made up.
 */
#include <cm_rt.h>
#include <dlfcn.h>

#ifdef LINKED
#define CALL(name) name
#else
static void *runtime;
#define CALL(name) ((decltype(&name))dlsym(runtime, #name))
#endif

static CmDevice *device;
static CmQueue *queue;
static CmEvent *event;
static unsigned char *const plain = (unsigned char *)0x7000;

static void memory()
{
    CmBuffer *buffer;
    CmBufferUP *over_host;
    CmBufferSVM *shared;
    CmBufferStateless *stateless;
    CmSurface2D *picture, *video, *imported;
    CmSurface2DUP *host_picture;
    CmSurface3D *volume;
    void *address = nullptr;
    device->CreateBuffer(4096, buffer);
    device->CreateBufferUP(2048, plain, over_host);
    device->CreateBufferSVM(1024, address, 0, shared);
    device->CreateBufferStateless(512, 0, nullptr, stateless);
    device->CreateSurface2D(16, 10, CM_SURFACE_FORMAT_A8R8G8B8, picture);
    device->CreateSurface2D(16, 8, CM_SURFACE_FORMAT_NV12, video);
    device->CreateSurface2D((VASurfaceID)5, imported);
    device->CreateSurface2DUP(4, 6, CM_SURFACE_FORMAT_R16_UINT, plain, host_picture);
    device->CreateSurface3D(2, 3, 5, CM_SURFACE_FORMAT_A16B16G16R16, volume);
    queue->EnqueueCopyCPUToGPU(picture, plain, event);
    queue->EnqueueCopyGPUToCPU(video, plain, event);
    queue->EnqueueCopyGPUToCPU(imported, plain, event);
    queue->EnqueueCopyCPUToGPUFullStride(picture, plain, 128, 5, 0, event);
    queue->EnqueueCopyGPUToCPUFullStride(picture, plain, 16, 20, 0, event);
    queue->EnqueueCopyCPUToGPUFullStrideDup(video, plain, 16, 8, 0, event);
    queue->EnqueueCopyGPUToCPUFullStrideDup(video, plain, 0, 4, 0, event);
    queue->EnqueueCopyGPUToGPU(imported, picture, 0, event);
    queue->EnqueueCopyCPUToCPU(plain, plain, 300, 0, event);
    queue->EnqueueReadBuffer(buffer, 8, plain, 100, nullptr, event, 1);
    queue->EnqueueWriteBuffer(buffer, 8, plain, 200, nullptr, event, 1);
    queue->EnqueueInitSurface2D(video, 7, event);
    device->DestroySurface(buffer);
    device->DestroyBufferUP(over_host);
    device->DestroyBufferSVM(shared);
    device->DestroyBufferStateless(stateless);
    device->DestroySurface(picture);
    device->DestroySurface2DUP(host_picture);
    device->DestroySurface(volume);
}

static void launches()
{
    CmProgram *program;
    CmKernel *first, *second, *clone = nullptr;
    CmTask *task;
    CmThreadSpace *space;
    CmThreadGroupSpace *flat, *deep;
    device->LoadProgram(plain, 64, program);
    device->CreateKernel(program, "blur", first);
    device->CreateTask(task);
    device->CreateThreadSpace(40, 30, space);
    device->CreateThreadGroupSpace(2, 3, 4, 5, flat);
    device->CreateThreadGroupSpaceEx(2, 3, 4, 5, 6, 7, deep);
    queue->Enqueue(task, event, space);
    CALL(CMRT_Enqueue)(queue, task, &event, nullptr);
    queue->EnqueueWithGroup(task, event, flat);
    device->CreateKernel(program, "sharpen", second);
    queue->EnqueueFast(task, event, space);
    device->DestroyKernel(first);
    queue->EnqueueWithGroupFast(task, event, deep);
    queue->EnqueueWithHints(task, event, 1);
    device->CloneKernel(clone, second);
    printf("%d\n", queue->EnqueueVebox((CmVebox *)plain, event));
}

int main(int count, char **arguments)
{
#ifndef LINKED
    runtime = dlopen("libigfxcmrt.so.7", atoi(arguments[1]));
#endif
    for (int round = 0; round < 2; round++) {
        UINT version;
        if (CALL(CreateCmDeviceEx)(device, version, plain, 0) || device->CreateQueue(queue) ||
            device->CreateQueueEx(queue))
            return 1;
        if (round == 0) {
            memory();
            launches();
        }
        CALL(DestroyCmDevice)(device);
    }
    puts(CALL(GetCmErrorString)(CM_FAILURE));
    return 0;
}
