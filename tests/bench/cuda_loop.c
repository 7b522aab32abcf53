/* CUDA's shapes: launches and a getter, through pointers from cuGetProcAddress. */
#include "tests/bench/shapes.h"

enum { RELEASE = 12000 };

int cuGetProcAddress_v2(const char *name, void *answer, int release, uint64_t flags, int *status);

static int (*launch_kernel)(void *kernel, unsigned, unsigned, unsigned, unsigned, unsigned,
                            unsigned, unsigned shared_bytes, void *stream, void **, void **);
static int (*get_context)(void **context);
static void *stream;
static void *kernels[KERNELS];

static void launch(void)
{
    uint32_t state = 1;
    for (long i = 0; i < calls; i++) {
        uint32_t random = next_random(&state);
        launch_kernel(kernels[random / 4096 % KERNELS], 1 + random % 4096, 8, 1, 64, 4, 1, 0,
                      stream, NULL, NULL);
    }
}

static void getter(void)
{
    void *context = NULL;
    for (long i = 0; i < calls; i++)
        get_context(&context);
}

static void prepare(void)
{
    int (*create_context)(void **context, unsigned flags, int device) = NULL;
    int (*create_stream)(void **stream, unsigned flags) = NULL;
    int (*find_kernel)(void **kernel, void *module, const char *name) = NULL;
    cuGetProcAddress_v2("cuCtxCreate", &create_context, 3020, 0, NULL);
    cuGetProcAddress_v2("cuStreamCreate", &create_stream, RELEASE, 0, NULL);
    cuGetProcAddress_v2("cuModuleGetFunction", &find_kernel, RELEASE, 0, NULL);
    cuGetProcAddress_v2("cuLaunchKernel", &launch_kernel, RELEASE, 0, NULL);
    cuGetProcAddress_v2("cuCtxGetCurrent", &get_context, RELEASE, 0, NULL);
    void *context = NULL;
    create_context(&context, 0, 0);
    create_stream(&stream, 0);
    for (int i = 0; i < KERNELS; i++)
        find_kernel(&kernels[i], context, (char[]){'k', (char)('a' + i), '\0'});
}

int main(int count, char **arguments)
{
    static const struct shape shapes[] = {{"CUDA launch", launch, false},
                                          {"varied CUDA launch", launch, true},
                                          {"CUDA getter", getter, false},
                                          {0}};
    prepare();
    return time_shape(shapes, count, arguments);
}
