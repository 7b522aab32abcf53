/* Makes each kind of call that has a meaning, on a real runtime with two devices. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>

#define NO_EVENTS 0, NULL, NULL
#define SIZES(...) ((const size_t[]){__VA_ARGS__})

static const size_t origin[3];
static char host[8192];
static cl_device_id devices[2];
static cl_context context;
static cl_command_queue queue;
static cl_program program;

/* The test cuts the rows into parts at each clUnloadCompiler, and reads their names here. */
static void part(const char *name)
{
    clFinish(queue);
    clUnloadCompiler();
    printf("%s\n", name);
}

static cl_mem new_buffer(size_t size)
{
    return clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, NULL);
}

static void buffers(void)
{
    part("buffer allocations");
    cl_mem one = new_buffer(4096);
    cl_mem other = clCreateBufferWithProperties(context, NULL, 0, 2048, NULL, NULL);
    cl_mem filled = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 512, host, NULL);
    clReleaseMemObject(
        clCreateSubBuffer(one, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 64}, NULL));
    clRetainMemObject(filled);
    clReleaseMemObject(filled);
    clReleaseMemObject(filled);

    part("buffer copies");
    clEnqueueWriteBuffer(queue, one, CL_TRUE, 8, 100, host, NO_EVENTS);
    clEnqueueReadBuffer(queue, one, CL_TRUE, 16, 200, host, NO_EVENTS);
    clEnqueueCopyBuffer(queue, one, other, 24, 32, 300, NO_EVENTS);
    clEnqueueFillBuffer(queue, one, host, 4, 40, 400, NO_EVENTS);

    part("rectangles");
    clEnqueueWriteBufferRect(queue, one, CL_TRUE, origin, origin, SIZES(2, 3, 5), 16, 256, 0, 0,
                             host, NO_EVENTS);
    clEnqueueReadBufferRect(queue, one, CL_TRUE, origin, origin, SIZES(3, 5, 7), 16, 256, 0, 0,
                            host, NO_EVENTS);
    clEnqueueCopyBufferRect(queue, one, other, origin, origin, SIZES(7, 11, 1), 16, 256, 0, 0,
                            NO_EVENTS);

    part("buffer maps");
    const cl_map_flags flags[] = {CL_MAP_READ, CL_MAP_WRITE, CL_MAP_READ | CL_MAP_WRITE,
                                  CL_MAP_WRITE_INVALIDATE_REGION};
    for (size_t i = 0; i < 4; i++) {
        void *mapped =
            clEnqueueMapBuffer(queue, one, CL_TRUE, flags[i], 64, 10 * (i + 1), NO_EVENTS, NULL);
        clEnqueueUnmapMemObject(queue, one, mapped, NO_EVENTS);
    }

    part("overlapping maps");
    void *small = clEnqueueMapBuffer(queue, one, CL_TRUE, CL_MAP_READ, 0, 16, NO_EVENTS, NULL);
    void *large = clEnqueueMapBuffer(queue, one, CL_TRUE, CL_MAP_READ, 0, 48, NO_EVENTS, NULL);
    clEnqueueUnmapMemObject(queue, one, small, NO_EVENTS);
    clEnqueueUnmapMemObject(queue, one, large, NO_EVENTS);

    part("migrations");
    clEnqueueMigrateMemObjects(queue, 2, (cl_mem[]){one, other}, 0, NO_EVENTS);
    clEnqueueMigrateMemObjects(queue, 1, &other, CL_MIGRATE_MEM_OBJECT_HOST, NO_EVENTS);
}

static void images(void)
{
    const cl_image_format four_bytes = {CL_RGBA, CL_UNSIGNED_INT8};
    const cl_image_format sixteen_bytes = {CL_RGBA, CL_FLOAT};
    const cl_image_desc flat = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 16, .image_height = 8};
    const cl_image_desc array = {
        .image_type = CL_MEM_OBJECT_IMAGE1D_ARRAY, .image_width = 10, .image_array_size = 3};
    cl_mem buffer = new_buffer(4096);

    part("image allocations");
    cl_mem one = clCreateImage(context, 0, &four_bytes, &flat, NULL, NULL);
    cl_mem other = clCreateImage2D(context, 0, &four_bytes, 8, 8, 0, NULL, NULL);
    cl_mem deep = clCreateImage3D(context, 0, &sixteen_bytes, 4, 3, 2, 0, 0, NULL, NULL);
    clReleaseMemObject(clCreateImageWithProperties(context, NULL, CL_MEM_COPY_HOST_PTR, &four_bytes,
                                                   &array, host, NULL));

    part("image copies");
    clEnqueueWriteImage(queue, one, CL_TRUE, origin, SIZES(5, 3, 1), 0, 0, host, NO_EVENTS);
    clEnqueueReadImage(queue, deep, CL_TRUE, origin, SIZES(3, 2, 2), 0, 0, host, NO_EVENTS);
    clEnqueueCopyImage(queue, one, other, origin, origin, SIZES(7, 2, 1), NO_EVENTS);
    clEnqueueCopyImageToBuffer(queue, deep, buffer, origin, SIZES(2, 2, 2), 0, NO_EVENTS);
    clEnqueueCopyBufferToImage(queue, buffer, one, 0, origin, SIZES(9, 1, 1), NO_EVENTS);
    clEnqueueFillImage(queue, one, (const cl_uint[]){1, 2, 3, 4}, origin, SIZES(11, 2, 1),
                       NO_EVENTS);

    part("image maps");
    size_t pitch = 0;
    void *mapped = clEnqueueMapImage(queue, one, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, origin,
                                     SIZES(6, 4, 1), &pitch, NULL, NO_EVENTS, NULL);
    clEnqueueUnmapMemObject(queue, one, mapped, NO_EVENTS);
}

static void shared_memory(void)
{
    part("shared memory");
    char *one = clSVMAlloc(context, CL_MEM_READ_WRITE, 1024, 0);
    char *other = clSVMAlloc(context, CL_MEM_READ_WRITE, 768, 0);
    clEnqueueSVMMemcpy(queue, CL_TRUE, one + 100, host, 11, NO_EVENTS);
    clEnqueueSVMMemcpy(queue, CL_TRUE, host, one + 1000, 12, NO_EVENTS);
    clEnqueueSVMMemcpy(queue, CL_TRUE, other, one, 13, NO_EVENTS);
    clEnqueueSVMMemcpy(queue, CL_TRUE, host, host + 100, 14, NO_EVENTS);
    clEnqueueSVMMemFill(queue, one, host, 4, 64, NO_EVENTS);
    clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, one, 128, NO_EVENTS);
    clEnqueueSVMUnmap(queue, one, NO_EVENTS);
    clFinish(queue);
    clSVMFree(context, one);
    clEnqueueSVMFree(queue, 1, (void *[]){other}, NULL, NULL, NO_EVENTS);
}

static void launch(cl_command_queue on, cl_kernel kernel)
{
    clEnqueueNDRangeKernel(on, kernel, 1, NULL, SIZES(256), SIZES(4), NO_EVENTS);
    clFinish(on);
}

static void launches(cl_kernel kernel)
{
    part("shapes");
    launch(queue, kernel);
    clEnqueueNDRangeKernel(queue, kernel, 2, SIZES(5, 5), SIZES(32, 6), SIZES(4, 2), NO_EVENTS);
    clEnqueueNDRangeKernel(queue, kernel, 3, NULL, SIZES(8, 9, 10), SIZES(1, 3, 5), NO_EVENTS);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(100), NULL, NO_EVENTS);
    clEnqueueNDRangeKernel(queue, kernel, 3, NULL, SIZES(2, 1, 7), NULL, NO_EVENTS);
    clEnqueueTask(queue, kernel, NO_EVENTS);

    part("kernels of a program");
    cl_kernel all[2] = {0};
    clCreateKernelsInProgram(program, 2, all, NULL);
    launch(queue, all[0]);
    launch(queue, all[1]);

    part("clone");
    cl_kernel original = clCreateKernel(program, "second", NULL);
    cl_kernel clone = clCloneKernel(original, NULL);
    clReleaseKernel(original);
    clRetainKernel(clone);
    clReleaseKernel(clone);
    launch(queue, clone);

    part("short-lived kernels");
    for (int i = 0; i < 20; i++) {
        cl_kernel brief = clCreateKernel(program, i % 2 ? "second" : "first", NULL);
        launch(queue, brief);
        clReleaseKernel(brief);
    }
}

static void failures(cl_kernel kernel)
{
    cl_mem buffer = new_buffer(64);
    part("failures");
    cl_int status = 0;
    clCreateBuffer(context, 0, 0, NULL, &status);
    clCreateBuffer(context, 0, 0, NULL, NULL);
    clCreateKernel(program, "absent", NULL);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 5000, host, NO_EVENTS);
    clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, 5000, NO_EVENTS, NULL);
    clEnqueueReadBufferRect(queue, buffer, CL_TRUE, origin, origin, NULL, 0, 0, 0, 0, host,
                            NO_EVENTS);
    clEnqueueNDRangeKernel(queue, kernel, 4, NULL, SIZES(1, 1, 1, 1), NULL, NO_EVENTS);
    clFlush(NULL);
}

static void queues(cl_kernel kernel)
{
    part("queues");
    cl_command_queue same_device = clCreateCommandQueue(context, devices[0], 0, NULL);
    launch(same_device, kernel);
    clReleaseCommandQueue(same_device);
    cl_context second = clCreateContext(NULL, 1, &devices[1], NULL, NULL, NULL);
    cl_command_queue other_device = clCreateCommandQueueWithProperties(second, devices[1], 0, NULL);
    cl_mem buffer = clCreateBuffer(second, 0, 64, NULL, NULL);
    clEnqueueWriteBuffer(other_device, buffer, CL_TRUE, 0, 64, host, NO_EVENTS);
    launch(queue, kernel);
}

static void on_built(cl_program built, void *unused)
{
    clRetainProgram(built);
}

int main(void)
{
    const char *source = "kernel void first(void) {} kernel void second(void) {}";
    cl_platform_id platform = NULL;
    cl_uint count = 0;
    clGetPlatformIDs(1, &platform, NULL);
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, &count) != CL_SUCCESS || count < 2)
        return 1;
    context = clCreateContext(NULL, 1, devices, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, devices[0], 0, NULL);

    part("callback");
    program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, on_built, NULL);
    cl_kernel kernel = clCreateKernel(program, "first", NULL);

    buffers();
    images();
    shared_memory();
    launches(kernel);
    failures(kernel);
    queues(kernel);
    part("end");
    return 0;
}
