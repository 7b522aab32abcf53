/* A small solver, for comparing runs: PROGRAM ROUNDS, where its kernel's time follows ROUNDS. */
#include <stdlib.h>

#include "preload/acceltap.h"
#include "tests/mocks/opencl.h"

enum { STEPS = 20, ITEMS = 1024 };

static const char *source = "kernel void relax(global float *v, int rounds) {"
                            "  float x = v[get_global_id(0)];"
                            "  for (int i = 0; i < rounds; i++) x = x * 0.999f + 0.5f;"
                            "  v[get_global_id(0)] = x; }"
                            "kernel void halve(global float *v) { v[get_global_id(0)] /= 2; }";

int main(int count, char **arguments)
{
    static float values[ITEMS];
    cl_int rounds = count == 2 ? (cl_int)strtol(arguments[1], NULL, 10) : 0;
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    cl_int error = clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    cl_kernel relax = clCreateKernel(program, "relax", NULL);
    cl_kernel halve = clCreateKernel(program, "halve", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(values), NULL, NULL);
    clSetKernelArg(relax, 0, sizeof(cl_mem), &buffer);
    clSetKernelArg(relax, 1, sizeof(rounds), &rounds);
    clSetKernelArg(halve, 0, sizeof(cl_mem), &buffer);
    const size_t items = ITEMS;
    for (int step = 0; step < STEPS && !error; step++) {
        acceltap_range_push("upload");
        error |=
            clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, sizeof(values), values, 0, NULL, NULL);
        acceltap_range_pop();
        acceltap_range_push("solve");
        error |= clEnqueueNDRangeKernel(queue, relax, 1, NULL, &items, NULL, 0, NULL, NULL);
        error |= clEnqueueNDRangeKernel(queue, halve, 1, NULL, &items, NULL, 0, NULL, NULL);
        error |= clFinish(queue);
        acceltap_range_pop();
        error |=
            clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof(values), values, 0, NULL, NULL);
    }
    return error != 0;
}
