/* Works on two devices of the mock as its input tells it, and answers each line with its pid. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tests/mocks/opencl.h"

static cl_context contexts[2];
static cl_command_queue queues[2];
static cl_kernel kernels[2];
static cl_mem buffers[2];
static size_t rounds;

/* A copy's size is the number of its round. */
static void round_on(int device)
{
    clEnqueueNDRangeKernel(queues[device], kernels[device], 1, NULL, &(size_t){64}, NULL, 0, NULL,
                           NULL);
    clEnqueueWriteBuffer(queues[device], buffers[device], CL_FALSE, 0, rounds, queues, 0, NULL,
                         NULL);
    clFinish(queues[device]);
}

static void work(void)
{
    rounds++;
    round_on(0);
    round_on(1);
    clGetKernelInfo(kernels[0], CL_KERNEL_NUM_ARGS, 0, NULL, NULL);
}

static void call_inside_finish(const char *function)
{
    if (strcmp(function, "clFinish") == 0)
        clFlush(queues[0]);
    if (strcmp(function, "clFlush") == 0)
        clGetKernelInfo(kernels[0], CL_KERNEL_NUM_ARGS, 0, NULL, NULL);
}

static void work_for_a_while(void)
{
    struct timespec start;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &start);
    do {
        work();
        usleep(100);
        clock_gettime(CLOCK_MONOTONIC, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 < 1200);
}

static void set_up(void)
{
    cl_device_id devices[2];
    clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, 2, devices, NULL);
    for (int i = 0; i < 2; i++) {
        contexts[i] = clCreateContext(NULL, 1, &devices[i], NULL, NULL, NULL);
        queues[i] = clCreateCommandQueue(contexts[i], devices[i], 0, NULL);
        kernels[i] = clCreateKernel(NULL, i ? "_Z6secondIiEvPT_" : "first", NULL);
        buffers[i] = clCreateBuffer(contexts[i], CL_MEM_READ_WRITE, 1000 + (size_t)i, NULL, NULL);
    }
}

static void obey(const char *order)
{
    if (strcmp(order, "work") == 0)
        work();
    if (strcmp(order, "while") == 0)
        work_for_a_while();
    if (strcmp(order, "nest") == 0)
        mock_on_call(call_inside_finish);
    if (strcmp(order, "free") == 0)
        clReleaseMemObject(buffers[1]);
    if (strcmp(order, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(order, "exit") == 0)
        exit(0);
    /* The child takes the orders until it exits. */
    if (strcmp(order, "fork") == 0 && fork() > 0)
        wait(NULL);
}

int main(int count, char **arguments)
{
    set_up();
    for (int i = 1; i < count; i++)
        obey(arguments[i]);
    setvbuf(stdin, NULL, _IONBF, 0);
    for (char line[64]; count == 1 && fgets(line, sizeof(line), stdin);) {
        obey(strtok(line, "\n"));
        printf("%d\n", getpid());
        fflush(stdout);
    }
    return 0;
}
