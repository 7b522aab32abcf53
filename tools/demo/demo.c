/*
 * A small OpenCL program to profile: heat spreads over a plate, which is read back now and then.
 * It does that a row at a time, which `--fixed` puts right.
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 256, STEPS = 2000, STEPS_PER_PICTURE = 20 };

static const char *source =
    "kernel void diffuse(global const float *old, global float *new) {\n"
    "    int x = get_global_id(0), y = get_global_id(1), side = get_global_size(0);\n"
    "    int at = y * side + x;\n"
    "    bool is_edge = x == 0 || y == 0 || x == side - 1 || y == side - 1;\n"
    "    new[at] = is_edge ? old[at]\n"
    "                      : (old[at - 1] + old[at + 1] + old[at - side] + old[at + side]) / 4;\n"
    "}\n";

static float plate[SIDE][SIDE];

static void check(cl_int status, const char *step)
{
    if (status != CL_SUCCESS) {
        (void)fprintf(stderr, "demo: cannot %s: OpenCL error %d\n", step, status);
        exit(EXIT_FAILURE);
    }
}

static cl_device_id first_device(void)
{
    cl_platform_id platforms[8];
    cl_uint count = 0;
    cl_device_id device = NULL;
    check(clGetPlatformIDs(8, platforms, &count), "find a platform");
    cl_int status = CL_DEVICE_NOT_FOUND;
    for (cl_uint i = 0; i < count && i < 8 && status != CL_SUCCESS; i++)
        status = clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    check(status, "find a device");
    return device;
}

static void take_picture(cl_command_queue queue, cl_mem from, size_t rows_at_once)
{
    for (size_t row = 0; row < SIDE; row += rows_at_once)
        check(clEnqueueReadBuffer(queue, from, CL_TRUE, row * sizeof(plate[0]),
                                  rows_at_once * sizeof(plate[0]), &plate[row], 0, NULL, NULL),
              "read");
}

int main(int count, char **arguments)
{
    bool is_fixed = count > 1 && strcmp(arguments[1], "--fixed") == 0;
    cl_int status = CL_SUCCESS;
    cl_device_id device = first_device();
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "create a context");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "create a queue");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(clBuildProgram(program, 1, &device, NULL, NULL, NULL), "build the program");
    cl_kernel kernel = clCreateKernel(program, "diffuse", &status);
    check(status, "create the kernel");

    for (int x = 0; x < SIDE; x++)
        plate[0][x] = 100;
    cl_mem plates[2];
    for (int i = 0; i < 2; i++) {
        plates[i] = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(plate), NULL, &status);
        check(status, "allocate");
    }
    check(clEnqueueWriteBuffer(queue, plates[0], CL_TRUE, 0, sizeof(plate), plate, 0, NULL, NULL),
          "write");
    for (int step = 0; step < STEPS; step++) {
        cl_mem *next = &plates[(step + 1) % 2];
        clSetKernelArg(kernel, 0, sizeof(cl_mem), &plates[step % 2]);
        clSetKernelArg(kernel, 1, sizeof(cl_mem), next);
        check(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){SIDE, SIDE},
                                     (size_t[]){64, 1}, 0, NULL, NULL),
              "launch");
        if ((step + 1) % STEPS_PER_PICTURE == 0)
            take_picture(queue, *next, is_fixed ? SIDE : 1);
    }
    printf("After %d steps, ten cells from the hot edge it is %.1f degrees.\n", STEPS,
           (double)plate[10][SIDE / 2]);

    clReleaseMemObject(plates[0]);
    clReleaseMemObject(plates[1]);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return EXIT_SUCCESS;
}
