/* Launches and releases one kernel for each argument, which is its name. */
#include "tests/mocks/opencl.h"

int main(int count, char **arguments)
{
    struct scene scene = scene_create();
    for (int i = 1; i < count; i++) {
        cl_kernel kernel = clCreateKernel(NULL, arguments[i], NULL);
        clEnqueueNDRangeKernel(scene.queue, kernel, 1, NULL, &(size_t){8}, NULL, 0, NULL, NULL);
        clReleaseKernel(kernel);
    }
    return 0;
}
