/* What the hosts for the CUDA runtime and HIP share. Each runs the part that its argument names. */
#pragma once

#include <stdio.h>
#include <string.h>

#include "tests/mocks/gpu_runtime.h"

#define H2D API(MemcpyHostToDevice)
#define D2H API(MemcpyDeviceToHost)
#define D2D API(MemcpyDeviceToDevice)
#define INFERRED API(MemcpyDefault)

#define GRID ((dim3){2, 3, 4})
#define BLOCK ((dim3){5, 6, 7})

#define PART(name)                                                                                 \
    if (strcmp(argv[1], #name) == 0)                                                               \
    name()

static char host[64];
static char symbol[8];
static void *device;
static API(Stream_t) stream;

static inline void start(void)
{
    API(Malloc)(&device, 4096);
    API(StreamCreate)(&stream);
}

/* 12 bytes to an element. */
static inline API(Array_t) new_array(void)
{
    API(Array_t) array;
    API(MallocArray)(&array, &(struct API(ChannelFormatDesc)){32, 32, 32, 0}, 10, 20, 0);
    return array;
}

static inline const void *new_kernel(void)
{
    static void *binary;
    static char on_host;
    HIDDEN_API(RegisterFunction)
    (&binary, &on_host, "unused", "_Z5scaleIfEvPT_", -1, NULL, NULL, NULL, NULL, NULL);
    return &on_host;
}
