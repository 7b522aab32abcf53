/* A mock OpenCL runtime: one platform, two devices, no threads, no signal handlers, no work. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

/*
 * Runs inside clFlush, clFinish, clEnqueueNDRangeKernel and clEnqueueReadBuffer, with that name,
 * so that a host can hang, crash, throw or call again from within a call. Null turns it off.
 */
void mock_on_call(void (*inside)(const char *function));

/* This copy's MOCK_COPY, which clGetPlatformInfo also gives as a cl_int for any parameter. */
#ifndef MOCK_COPY
#define MOCK_COPY 1
#endif

/* Extension clWeighMOCK: in no table, with arguments of every kind. Returns their weighted sum. */
typedef double mock_weigh(double a, int b, float c, long d, long e, long f, long g, long h, long i,
                          long j, long k, long l, double m);

/* What most hosts need: a queue on device 0, a kernel named "saxpy" and a buffer of 4096 bytes. */
struct scene {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_kernel kernel;
    cl_mem buffer;
};

/* The calls that scene_create() makes. */
#define SCENE_CALLS 5

static inline struct scene scene_create(void)
{
    struct scene scene = {NULL, NULL, NULL, NULL, NULL};
    clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, 1, &scene.device, NULL);
    scene.context = clCreateContext(NULL, 1, &scene.device, NULL, NULL, NULL);
    scene.queue = clCreateCommandQueue(scene.context, scene.device, 0, NULL);
    scene.kernel = clCreateKernel(NULL, "saxpy", NULL);
    scene.buffer = clCreateBuffer(scene.context, CL_MEM_READ_WRITE, 4096, NULL, NULL);
    return scene;
}
