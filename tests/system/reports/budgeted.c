/* Loads, and then decodes in ranges on the mock. Each argument names a fault to commit. */
#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "preload/acceltap.h"
#include "tests/mocks/opencl.h"

static struct scene scene;
static char **faults;

static int has(const char *fault)
{
    char **each = faults;
    while (*each && strcmp(*each, fault) != 0)
        each++;
    return *each != NULL;
}

static void upload(size_t size)
{
    static const char data[4096];
    clEnqueueWriteBuffer(scene.queue, scene.buffer, CL_FALSE, 0, size, data, 0, NULL, NULL);
}

static void *wait_elsewhere(void *unused)
{
    clFinish(scene.queue);
    return NULL;
}

static void decode(void)
{
    acceltap_range_push("decode");
    upload(100);
    acceltap_range_push("layer=1.a@b");
    acceltap_range_push("decode");
    clEnqueueNDRangeKernel(scene.queue, scene.kernel, 1, NULL, &(size_t){64}, NULL, 0, NULL, NULL);
    acceltap_range_pop();
    acceltap_range_pop();
    if (has("wait"))
        clFinish(scene.queue);
    pthread_t thread;
    if (has("thread") && pthread_create(&thread, NULL, wait_elsewhere, NULL) == 0)
        pthread_join(thread, NULL);
    acceltap_range_pop();
}

int main(int count, char **arguments)
{
    faults = arguments + 1;
    scene = scene_create();
    acceltap_range_push("load");
    upload(4096);
    clFinish(scene.queue);
    acceltap_range_pop();
    acceltap_mark("loaded");
    if (has("pause"))
        acceltap_stop();
    for (int i = 0; i < 20; i++)
        decode();
    for (int i = 0; has("flood") && i < 1000000; i++)
        clFlush(scene.queue);
    clFinish(scene.queue);
    if (has("kill"))
        raise(SIGKILL);
    return has("fail");
}
