/* The program that this trace is of. It never changes: the expected files describe its calls. */
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

#include "tests/mocks/opencl.h"

static struct scene scene;
static sem_t is_stuck;

static void inside(const char *function)
{
    if (strcmp(function, "clEnqueueReadBuffer") == 0)
        clFlush(scene.queue);
    if (strcmp(function, "clFinish") == 0) {
        sem_post(&is_stuck);
        pause();
    }
}

static void *hang(void *unused)
{
    clFlush(scene.queue);
    clFinish(scene.queue);
    return NULL;
}

int main(void)
{
    static char data[4096];
    scene = scene_create();
    sem_init(&is_stuck, 0, 0);
    mock_on_call(inside);
    clEnqueueWriteBuffer(scene.queue, scene.buffer, CL_TRUE, 0, 4096, data, 0, NULL, NULL);
    clEnqueueNDRangeKernel(scene.queue, scene.kernel, 2, NULL, (size_t[]){1024, 8},
                           (size_t[]){16, 2}, 0, NULL, NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, hang, NULL);
    sem_wait(&is_stuck);
    clEnqueueReadBuffer(scene.queue, scene.buffer, CL_TRUE, 0, 1024, data, 0, NULL, NULL);
    clEnqueueReadBuffer(scene.queue, NULL, CL_TRUE, 0, 512, data, 0, NULL, NULL);
    return 0;
}
