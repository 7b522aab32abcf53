/* Usage: STEPS. One rank of a made-up job: many functions, whose times scatter over decades. */
#include <stdlib.h>

#include "tests/mocks/opencl.h"

static void take_a_while(const char *function)
{
    static unsigned seed = 1;
    int rounds = 64 + rand_r(&seed) % 64;
    for (volatile int left = rounds << rand_r(&seed) % 7; left; left--)
        continue;
}

int main(int count, char **arguments)
{
    static char data[4096];
    struct scene scene = scene_create();
    mock_on_call(take_a_while);
    for (long step = count > 1 ? strtol(arguments[1], NULL, 10) : 1; step; step--) {
        size_t size = 64 * (size_t)(1 + step % 64);
        clEnqueueWriteBuffer(scene.queue, scene.buffer, CL_TRUE, 0, size, data, 0, NULL, NULL);
        for (int i = 0; i < 3; i++) {
            clGetKernelInfo(scene.kernel, CL_KERNEL_NUM_ARGS, 0, NULL, NULL);
            clEnqueueNDRangeKernel(scene.queue, scene.kernel, 1, NULL, &size, &(size_t){64}, 0,
                                   NULL, NULL);
        }
        clFlush(scene.queue);
        clEnqueueReadBuffer(scene.queue, scene.buffer, CL_TRUE, 0, size, data, 0, NULL, NULL);
        clFinish(scene.queue);
    }
    return 0;
}
