/* The program that this trace is of, at `stacks` with device times. It never changes. */
#include "preload/acceltap.h"
#include "tests/mocks/opencl.h"

static void step(const struct scene *scene)
{
    static char data[4096];
    const struct acceltap_tensor tensor = {"float16", "NC", (const int64_t[]){32, 768}, 2};
    acceltap_step();
    acceltap_range_push("upload");
    cl_mem buffer = clCreateBuffer(scene->context, CL_MEM_READ_WRITE, sizeof(data), NULL, NULL);
    clEnqueueWriteBuffer(scene->queue, buffer, CL_FALSE, 0, sizeof(data), data, 0, NULL, NULL);
    acceltap_range_pop();
    acceltap_model_execute_begin("encoder");
    acceltap_operator_begin("dense", "MatMul", &tensor, 1, &tensor, 1);
    clEnqueueNDRangeKernel(scene->queue, scene->kernel, 1, NULL, &(size_t){1024}, &(size_t){64}, 0,
                           NULL, NULL);
    acceltap_operator_end();
    clFinish(scene->queue);
    acceltap_model_end();
    clReleaseMemObject(buffer);
}

int main(void)
{
    struct scene scene = scene_create();
    acceltap_mark("ready");
    step(&scene);
    acceltap_stop();
    step(&scene);
    acceltap_start();
    step(&scene);
    acceltap_range_push("never popped");
    return 0;
}
