/* Closes device_times_slow_loader.c just as a command of a released queue ends. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define CALL(name, ...) ((__typeof__(&(name)))dlsym(loader, #name))(__VA_ARGS__)

static void (*pending)(void *event, int status, void *argument);
static atomic_int is_time_to_close;

static void *end_command(void *argument)
{
    if (pending)
        pending(&pending, CL_COMPLETE, argument);
    is_time_to_close = 1;
    return NULL;
}

int main(int count, char **arguments)
{
    void *loader = dlopen(arguments[1], RTLD_NOW);
    cl_command_queue queue = CALL(clCreateCommandQueue, NULL, NULL, 0, NULL);
    CALL(clEnqueueTask, queue, NULL, 0, NULL, NULL);
    CALL(clReleaseCommandQueue, queue);
    pending = *(__typeof__(&pending))dlsym(loader, "pending");
    *(atomic_int **)dlsym(loader, "is_asked") = &is_time_to_close;
    pthread_t driver;
    pthread_create(&driver, NULL, end_command, *(void **)dlsym(loader, "pending_argument"));
    while (!is_time_to_close)
        usleep(1000);
    dlclose(loader);
    printf("unloaded %d\n", !dlopen(arguments[1], RTLD_NOW | RTLD_NOLOAD));
    return pthread_join(driver, NULL);
}
