/* Does what each line of input says, as in "write 1000", and then answers it with its pid. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "preload/acceltap.h"
#include "tests/mocks/opencl.h"

static struct scene scene;
static cl_command_queue queues[2];
static char data[4096];
static long inner_calls;

static void write_to(int device, size_t bytes)
{
    clEnqueueWriteBuffer(queues[device], scene.buffer, CL_TRUE, 0, bytes, data, 0, NULL, NULL);
}

static void read_from(int device, size_t bytes)
{
    clEnqueueReadBuffer(queues[device], scene.buffer, CL_TRUE, 0, bytes, data, 0, NULL, NULL);
}

static void launch(void)
{
    clEnqueueNDRangeKernel(queues[0], scene.kernel, 1, NULL, &(size_t){64}, NULL, 0, NULL, NULL);
}

static void copy_beneath(const char *function)
{
    for (long i = 0; i < inner_calls; i++)
        write_to(0, 3);
}

static void hang(const char *function)
{
    for (;;)
        pause();
}

static void *hang_in_finish(void *unused)
{
    clFinish(queues[0]);
    return NULL;
}

/* On each device a write of 10 bytes; on the second also a read of 100; on the first a launch. */
static void *mix(void *rounds)
{
    for (long i = 0; i < (long)rounds; i++) {
        write_to(0, 10);
        write_to(1, 10);
        read_from(1, 100);
        launch();
    }
    return NULL;
}

static void mix_in_threads(long rounds)
{
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, mix, (void *)rounds);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

static void repeat(const char *word, long count)
{
    for (long i = 0; i < count; i++) {
        if (strcmp(word, "write") == 0)
            write_to(0, 10);
        if (strcmp(word, "read") == 0)
            read_from(0, 1000);
        if (strcmp(word, "launch") == 0)
            launch();
        if (strcmp(word, "fail") == 0)
            clEnqueueWriteBuffer(queues[0], NULL, CL_TRUE, 0, 7, data, 0, NULL, NULL);
        if (strcmp(word, "finish") == 0)
            clFinish(queues[0]);
        if (strcmp(word, "range") == 0) {
            acceltap_range_push("range");
            acceltap_mark("mark");
            acceltap_range_pop();
        }
    }
}

int main(int count, char **arguments)
{
    cl_device_id devices[2];
    scene = scene_create();
    clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, 2, devices, NULL);
    queues[0] = scene.queue;
    queues[1] = clCreateCommandQueue(scene.context, devices[1], 0, NULL);
    setbuf(stdin, NULL);
    for (char line[64]; fgets(line, sizeof(line), stdin);
         printf("%d\n", getpid()), fflush(stdout)) {
        char *rest = line;
        const char *word = strsep(&rest, " \n");
        long number = rest ? strtol(rest, NULL, 10) : 0;
        repeat(word, number);
        if (strcmp(word, "mix") == 0)
            mix((void *)number);
        if (strcmp(word, "threads") == 0)
            mix_in_threads(number);
        if (strcmp(word, "beneath") == 0) {
            inner_calls = number;
            mock_on_call(copy_beneath);
        }
        if (strcmp(word, "hang") == 0) {
            mock_on_call(hang);
            pthread_create(&(pthread_t){0}, NULL, hang_in_finish, NULL);
        }
        if (strcmp(word, "exec") == 0)
            execv(arguments[0], arguments);
    }
    return 0;
}
