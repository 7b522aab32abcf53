/* A scene on the machine's first real OpenCL device, without a queue or a buffer. */
#pragma once

#include "tests/mocks/opencl.h"

static inline struct scene real_scene_create(const char *source, const char *kernel_name)
{
    struct scene scene = {0};
    cl_platform_id platform = NULL;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &scene.device, NULL);
    scene.context = clCreateContext(NULL, 1, &scene.device, NULL, NULL, NULL);
    cl_program program = clCreateProgramWithSource(scene.context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    scene.kernel = clCreateKernel(program, kernel_name, NULL);
    return scene;
}
