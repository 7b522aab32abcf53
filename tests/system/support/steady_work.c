/* Usage: ROUNDS [THREADS]. A round is a write, a launch, a finish with a call inside, a failure. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/mocks/opencl.h"

enum { MOST_THREADS = 8 };

static struct scene scene;
static long rounds;

static void call_inside_finish(const char *function)
{
    if (strcmp(function, "clFinish") == 0)
        clGetKernelInfo(scene.kernel, CL_KERNEL_NUM_ARGS, 0, NULL, NULL);
}

static void *work(void *unused)
{
    static const char data[100];
    for (long i = 0; i < rounds; i++) {
        clEnqueueWriteBuffer(scene.queue, scene.buffer, CL_TRUE, 0, 100, data, 0, NULL, NULL);
        clEnqueueNDRangeKernel(scene.queue, scene.kernel, 1, NULL, &(size_t){1024}, &(size_t){64},
                               0, NULL, NULL);
        clFinish(scene.queue);
        clEnqueueWriteBuffer(scene.queue, NULL, CL_TRUE, 0, 7, data, 0, NULL, NULL);
    }
    return NULL;
}

int main(int count, char **arguments)
{
    rounds = count > 1 ? strtol(arguments[1], NULL, 10) : 1;
    long others = count > 2 ? strtol(arguments[2], NULL, 10) - 1 : 0;
    if (others >= MOST_THREADS)
        return 1;
    scene = scene_create();
    mock_on_call(call_inside_finish);
    pthread_t threads[MOST_THREADS];
    for (long i = 0; i < others; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    work(NULL);
    for (long i = 0; i < others; i++)
        pthread_join(threads[i], NULL);
    printf("done\n");
    /* Lets a test look at the process before it writes its files. */
    if (getenv("AWAIT_INPUT") && fflush(stdout) == 0)
        (void)getchar();
    return 0;
}
