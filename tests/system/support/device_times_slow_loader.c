/* An OpenCL loader with one command, which never ends by itself, and a slow query for its times. */
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

enum { RUNNING = 1, NOT_AVAILABLE = -7 };

typedef void callback(void *event, int status, void *argument);

static char queue, event;

/* The program plays the driver's thread: it calls back, and watches `is_asked`. */
callback *pending;
void *pending_argument;
atomic_int *is_asked;

void *clCreateCommandQueue(void *context, void *device, uint64_t properties, int *status)
{
    if (status)
        *status = 0;
    return &queue;
}

int clEnqueueTask(void *on, void *kernel, unsigned count, void *waits, void **made)
{
    if (made)
        *made = &event;
    return 0;
}

int clGetEventInfo(void *of, unsigned name, size_t size, void *value, size_t *needed)
{
    *(int *)value = RUNNING;
    return 0;
}

int clGetEventProfilingInfo(void *of, unsigned name, size_t size, void *value, size_t *needed)
{
    if (!is_asked)
        return NOT_AVAILABLE;
    if (!atomic_exchange(is_asked, 1))
        usleep(50000);
    memcpy(value, &(uint64_t){name}, size);
    return 0;
}

int clSetEventCallback(void *of, int status, callback *function, void *argument)
{
    pending = function;
    pending_argument = argument;
    return 0;
}

int clRetainEvent(void *object)
{
    return 0;
}

int clReleaseEvent(void *object)
{
    return 0;
}

int clReleaseCommandQueue(void *object)
{
    return 0;
}
