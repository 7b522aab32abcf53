/* PROGRAM cheap|launch|kernels CALLS writes the ns that each call took, as 32-bit numbers. */
#include "tests/bench/shapes.h"
#include "tests/mocks/opencl.h"

enum { MANY_KERNELS = 100000 };

static cl_kernel kernels[MANY_KERNELS];

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    bool launches = strcmp(arguments[1], "cheap") != 0;
    size_t kernel_count = strcmp(arguments[1], "kernels") == 0 ? MANY_KERNELS : 1;
    size_t total = strtoul(arguments[2], NULL, 10);
    uint32_t *took_ns = malloc(total * sizeof(*took_ns));
    if (!took_ns)
        return 1;
    /* Touched now, so that its page faults are not counted as pauses. */
    memset(took_ns, 1, total * sizeof(*took_ns));
    struct scene scene = scene_create();
    for (size_t i = 0; i < kernel_count; i++) {
        char name[32];
        (void)snprintf(name, sizeof(name), "fused_kernel_%zu", i);
        kernels[i] = clCreateKernel(NULL, name, NULL);
    }
    uint32_t state = 1;
    variety = UINT32_MAX;

    uint64_t before = now_ns();
    for (size_t i = 0; i < total; i++) {
        size_t size = 1 + next_random(&state);
        cl_uint answer = 0;
        if (launches)
            clEnqueueNDRangeKernel(scene.queue, kernels[size % kernel_count], 1, NULL, &size, NULL,
                                   0, NULL, NULL);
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
