/* PROGRAM cheap|launch CALLS writes the ns that each call took, as 32-bit numbers. */
#include "tests/bench/shapes.h"
#include "tests/mocks/opencl.h"

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    bool launches = strcmp(arguments[1], "launch") == 0;
    size_t total = strtoul(arguments[2], NULL, 10);
    uint32_t *took_ns = malloc(total * sizeof(*took_ns));
    if (!took_ns)
        return 1;
    /* Touched now, so that its page faults are not counted as pauses. */
    memset(took_ns, 1, total * sizeof(*took_ns));
    struct scene scene = scene_create();
    uint32_t state = 1;
    variety = UINT32_MAX;

    uint64_t before = now_ns();
    for (size_t i = 0; i < total; i++) {
        size_t size = 1 + next_random(&state);
        cl_uint answer = 0;
        if (launches)
            clEnqueueNDRangeKernel(scene.queue, scene.kernel, 1, NULL, &size, NULL, 0, NULL, NULL);
        else
            clGetKernelInfo(scene.kernel, CL_KERNEL_NUM_ARGS, sizeof(answer), &answer, NULL);
        uint64_t after = now_ns();
        took_ns[i] = (uint32_t)(after - before);
        before = after;
    }
    bool is_written = fwrite(took_ns, sizeof(*took_ns), total, stdout) == total;
    free(took_ns);
    return !is_written;
}
