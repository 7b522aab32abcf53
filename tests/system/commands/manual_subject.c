/* Stands in for every program in the manual, with the ranges that its commands name. */
#include "preload/acceltap.h"
#include "tests/mocks/opencl.h"

int main(void)
{
    static const char *const ranges[] = {"upload", "embed", "decode", "embed_grad"};
    static const char data[100];
    struct scene scene = scene_create();
    for (int step = 0; step < 20; step++) {
        acceltap_step();
        for (size_t i = 0; i < sizeof(ranges) / sizeof(*ranges); i++) {
            acceltap_range_push(ranges[i]);
            clEnqueueWriteBuffer(scene.queue, scene.buffer, CL_TRUE, 0, sizeof(data), data, 0, NULL,
                                 NULL);
            clEnqueueNDRangeKernel(scene.queue, scene.kernel, 1, NULL, &(size_t){64}, NULL, 0, NULL,
                                   NULL);
            acceltap_range_pop();
        }
        clFinish(scene.queue);
    }
    return 0;
}
