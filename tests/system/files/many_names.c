/* PROGRAM KERNELS BEFORE AFTER [killed] launches many kernels, named by number between two texts.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/mocks/opencl.h"

int main(int count, char **arguments)
{
    static char name[1 << 14];
    long kernels = strtol(arguments[1], NULL, 10);
    struct scene scene = scene_create();
    for (long i = 0; i < kernels; i++) {
        (void)snprintf(name, sizeof(name), "%s%ld%s", arguments[2], i, arguments[3]);
        cl_kernel kernel = clCreateKernel(NULL, name, NULL);
        clEnqueueNDRangeKernel(scene.queue, kernel, 1, NULL, &(size_t){1 + (size_t)i}, NULL, 0,
                               NULL, NULL);
        clReleaseKernel(kernel);
    }
    return count > 4 ? raise(SIGKILL) : 0;
}
