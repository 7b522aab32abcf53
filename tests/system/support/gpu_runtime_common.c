/* lint: -I$CUDA/include -Wno-deprecated-declarations */
/* Makes the calls that the CUDA runtime and HIP have in common. */
#include <pthread.h>

#include "tests/system/support/gpu_runtime_parts.h"

typedef struct API(Extent) extent;

static void allocations(void)
{
    void *pointer;
    size_t pitch = 512;
    API(MallocManaged)(&pointer, 100, 1);
    API(Free)(pointer);
    API(HostAlloc)(&pointer, 200, 0);
    API(FreeHost)(pointer);
    API(MallocPitch)(&pointer, &pitch, 300, 3);
    API(MallocAsync)(&pointer, 400, stream);
    API(FreeAsync)(pointer, stream);
    API(HostRegister)(host, 64, 0);
    struct API(PitchedPtr) volume = {.pitch = 128};
    API(Malloc3D)(&volume, (extent){100, 3, 5});
    API(Free)(volume.ptr);

    struct API(ChannelFormatDesc) two_bytes = {.x = 16};
    API(Array_t) array;
    API(MipmappedArray_t) mipmap;
    API(Malloc3DArray)(&array, &two_bytes, (extent){3, 5, 7}, 0);
    API(FreeArray)(array);
    API(MallocMipmappedArray)(&mipmap, &two_bytes, (extent){8, 4, 2}, 3, 0);
    API(MallocMipmappedArray)(&mipmap, &two_bytes, (extent){8, 4, 2}, 2, API(ArrayLayered));
    API(FreeMipmappedArray)(mipmap);
    API(Malloc3DArray)(&array, &two_bytes, (extent){3, 5, 7}, 0x40); /* sparse */
}

static void copies(void)
{
    void *pinned;
    void *variable;
    API(Memcpy)(device, host, 11, H2D);
    API(MemcpyAsync)(host, device, 12, D2H, stream);
    API(Memcpy)((char *)device + 4095, host, 1, INFERRED);
    API(Memcpy)(device, (char *)device + 100, 13, INFERRED);
    API(MallocHost)(&pinned, 64);
    API(Memcpy)(pinned, host, 14, INFERRED);
    API(MemcpyPeerAsync)(device, 1, device, 2, 15, stream);
    API(MemcpyToSymbol)(symbol, host, 16, 1, INFERRED);
    API(MemcpyFromSymbolAsync)(device, symbol, 17, 1, INFERRED, stream);
    API(GetSymbolAddress)(&variable, symbol);
    API(Memcpy)(host, variable, 18, INFERRED);
    API(Memcpy2D)(host, 50, device, 60, 3, 7, INFERRED);
    API(Memcpy2DAsync)(host, 50, host, 60, 4, 7, H2D, stream);
}

static void arrays(void)
{
    API(Array_t) array = new_array();
    API(MemcpyToArray)(array, 1, 2, host, 21, INFERRED);
    API(MemcpyFromArray)(host, array, 1, 2, 22, INFERRED);
    API(Memcpy2DToArrayAsync)(array, 1, 2, device, 50, 3, 5, INFERRED, stream);
    API(Memcpy2DFromArray)(host, 50, array, 1, 2, 3, 7, D2H);
    struct API(Memcpy3DParms)
        copy = {.srcPtr.ptr = device, .dstPtr.ptr = host, .extent = {2, 3, 5}, .kind = INFERRED};
    API(Memcpy3D)(&copy);
    copy.dstArray = array;
    API(Memcpy3DAsync)(&copy, stream);
    API(FreeArray)(array);
    copy.kind = H2D;
    API(Memcpy3D)(&copy);
}

static void fills(void)
{
    struct API(PitchedPtr) volume = {device, 64, 9, 11};
    API(Memset)(device, 1, 31);
    API(MemsetAsync)(device, 1, 32, stream);
    API(Memset2DAsync)(device, 64, 1, 3, 11, stream);
    API(Memset3D)(volume, 1, (extent){2, 3, 7});
    API(Memset3DAsync)(volume, 9, (extent){2, 5, 7}, stream);
}

static void launches(void)
{
    const void *kernel = new_kernel();
    API(LaunchKernel)(kernel, GRID, BLOCK, NULL, 8, NULL);
    API(LaunchKernel)(kernel, GRID, BLOCK, NULL, 8, stream);
    API(LaunchCooperativeKernel)(kernel, BLOCK, GRID, NULL, 8, stream);
    API(LaunchKernel)(host, GRID, BLOCK, NULL, 8, stream);
}

/* The second name is gone, as after a dlclose(), and its binary's handle is used again. */
static void unloading(void)
{
    void *binary;
    const char *names[] = {"first", (const char *)8, "third"};
    for (int i = 0; i < 3; i++) {
        HIDDEN_API(RegisterFunction)
        (&binary, &host[i], NULL, names[i], -1, NULL, NULL, NULL, NULL, NULL);
        API(LaunchKernel)(&host[i == 1 ? 0 : i], GRID, BLOCK, NULL, 0, stream);
        if (i < 2)
            HIDDEN_API(UnregisterFatBinary)(&binary);
    }
    API(LaunchKernel)(&host[1], GRID, BLOCK, NULL, 0, stream);
}

static void *fill_on_default_stream(void *unused)
{
    API(Memset)(device, 0, 3);
    return NULL;
}

static void devices(void)
{
    API(SetDevice)(2);
    API(Memset)(device, 0, 1);
    API(MemsetAsync)(device, 0, 2, stream);
    pthread_t thread;
    pthread_create(&thread, NULL, fill_on_default_stream, NULL);
    pthread_join(thread, NULL);
    mock_status = 101;
    API(SetDevice)(7);
    API(StreamDestroy)(stream);
    mock_handle = (uintptr_t)stream;
    API(StreamCreateWithFlags)(&stream, 1);
    API(StreamSynchronize)(API(StreamPerThread));
    API(DeviceSynchronize)();
}

static void capture(void)
{
    const void *kernel = new_kernel();
    API(Stream_t) side;
    API(Event_t) event = (API(Event_t))64;
    API(Graph_t) graph;
    API(StreamCreate)(&side);
    API(StreamBeginCapture)(stream, API(StreamCaptureModeGlobal));
    API(LaunchKernel)(kernel, GRID, BLOCK, NULL, 0, stream);
    API(MemsetAsync)(device, 0, 1, side);
    API(EventRecord)(event, stream);
    API(StreamWaitEvent)(side, event, 0);
    API(MemcpyAsync)(device, host, 2, H2D, side);
    API(StreamEndCapture)(stream, &graph);
    API(MemsetAsync)(device, 0, 3, side);
    API(GraphLaunch)((API(GraphExec_t))128, stream);
}

static void failures(void)
{
    mock_status = API(ErrorNotReady);
    printf("%d\n", API(StreamQuery)(stream));
    mock_status = API(ErrorInvalidValue);
    printf("%d\n", API(Memcpy3D)(NULL));
    mock_status = API(ErrorInvalidValue);
    printf("%d\n", API(GetLastError)());
    mock_status = API(ErrorMemoryAllocation);
    printf("%d\n", API(Malloc)(NULL, 99));
}

static void per_thread(void)
{
    const void *kernel = new_kernel();
    API(Memcpy)(device, host, 1, H2D);
    API(LaunchKernel)(kernel, GRID, BLOCK, NULL, 0, NULL);
    API(StreamSynchronize)(API(StreamPerThread));
    API(StreamSynchronize)(stream);
}

int main(int argc, char **argv)
{
    if (strcmp(argv[1], "registration") == 0)
        return !new_kernel();
    start();
    PART(allocations);
    PART(copies);
    PART(arrays);
    PART(fills);
    PART(launches);
    PART(unloading);
    PART(devices);
    PART(capture);
    PART(failures);
    PART(per_thread);
    return 0;
}
