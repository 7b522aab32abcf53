/* A plugin's constructor subscribes to CUPTI while another thread makes the first launch. */
/* lint: -I$CUDA/include */
#include <cupti.h>
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

extern sem_t in_constructor;

#ifdef PLUGIN

static void on_call(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *call)
{
}

__attribute__((constructor)) static void subscribe(void)
{
    CUpti_SubscriberHandle subscriber;
    sem_post(&in_constructor);
    usleep(100000);
    printf("subscribing gave %d\n", cuptiSubscribe(&subscriber, on_call, NULL));
}

#else

#include "tests/system/support/simulated_host.h"

sem_t in_constructor;

static void *load(void *path)
{
    return dlopen(path, RTLD_NOW);
}

/* Through the driver, since the simulated runtime itself opens libraries at its first launch. */
int main(int count, char **arguments)
{
    CUdeviceptr memory;
    pthread_t loader;
    void *plugin;
    MUST(cudaMalloc((void **)&memory, 64));
    MUST(sem_init(&in_constructor, 0, 0));
    MUST(pthread_create(&loader, NULL, load, arguments[1]));
    MUST(sem_wait(&in_constructor));
    MUST(cuMemsetD8(memory, 0, 64));
    MUST(cuCtxSynchronize());
    MUST(pthread_join(loader, &plugin));
    return !plugin;
}

#endif
