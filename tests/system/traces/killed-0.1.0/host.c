/*
 * The program that these traces are of, under release 0.1.0: at `calls` with device times, and at
 * `totals`. Each archive has the trace as the kill left it, and the files that the same release
 * recovered from a copy. None of them ever changes.
 */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

#include "preload/acceltap.h"
#include "tests/mocks/opencl.h"

static struct scene scene;
static sem_t stuck;
static _Thread_local int hangs;
static char data[4096];

static void hang(const char *function)
{
    if (!hangs)
        return;
    sem_post(&stuck);
    for (;;)
        pause();
}

static void *copy(void *unused)
{
    acceltap_range_push("download");
    clFlush(scene.queue);
    hangs = 1;
    clEnqueueReadBuffer(scene.queue, scene.buffer, CL_TRUE, 0, sizeof(data), data, 0, NULL, NULL);
    return NULL;
}

static void *await_queue(void *unused)
{
    hangs = 1;
    clFinish(scene.queue);
    return NULL;
}

/* Enough for one spill, and some more. */
static void *flush(void *unused)
{
    for (int i = 0; i < 6000; i++)
        clFlush(scene.queue);
    return NULL;
}

static void step(void)
{
    const struct acceltap_tensor tensor = {"float16", "NC", (const int64_t[]){32, 768}, 2};
    acceltap_step();
    acceltap_range_push("upload");
    clEnqueueWriteBuffer(scene.queue, scene.buffer, CL_FALSE, 0, sizeof(data), data, 0, NULL, NULL);
    acceltap_range_pop();
    acceltap_operator_begin("dense", "MatMul", &tensor, 1, &tensor, 1);
    clEnqueueNDRangeKernel(scene.queue, scene.kernel, 1, NULL, &(size_t){1024}, &(size_t){64}, 0,
                           NULL, NULL);
    acceltap_operator_end();
    clFinish(scene.queue);
}

int main(void)
{
    pthread_t thread;
    scene = scene_create();
    sem_init(&stuck, 0, 0);
    mock_on_call(hang);
    acceltap_mark("ready");
    for (int i = 0; i < 3; i++)
        step();
    pthread_create(&thread, NULL, copy, NULL);
    sem_wait(&stuck);
    pthread_create(&thread, NULL, await_queue, NULL);
    sem_wait(&stuck);
    pthread_create(&thread, NULL, flush, NULL);
    pthread_join(thread, NULL);
    acceltap_range_push("never popped");
    return raise(SIGKILL);
}
