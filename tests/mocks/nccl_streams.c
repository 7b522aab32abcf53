/* Just enough of the CUDA driver, or of HIP, to make a stream on a device, and to capture it. */
#include "tests/mocks/nccl_streams.h"

#ifndef HIP
int cuCtxCreate_v2(void **context, unsigned flags, int device)
{
    *context = (void *)0xc000;
    return 0;
}

int cuStreamCreate(void **stream, unsigned flags)
{
    *stream = (void *)0x5100;
    return 0;
}

int cuStreamBeginCapture_v2(void *stream, int mode)
{
    return 0;
}
#else
int hipSetDevice(int device)
{
    return 0;
}

int hipStreamCreate(void **stream)
{
    *stream = (void *)0x5200;
    return 0;
}
#endif
