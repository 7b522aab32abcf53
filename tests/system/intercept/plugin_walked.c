/*
 * plugin_walked RUNTIME: works while another thread waits for it in a callback of
 * dl_iterate_phdr(), as threadpoolctl's does for Python's lock.
 */
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/mocks/opencl.h"

enum { PATIENCE_SECONDS = 20 };

static sem_t is_inside, may_leave;

static int stay(struct dl_phdr_info *object, size_t size, void *unused)
{
    sem_post(&is_inside);
    while (sem_wait(&may_leave))
        continue;
    return 1;
}

static void *walk(void *unused)
{
    dl_iterate_phdr(stay, NULL);
    return NULL;
}

int main(int count, char **arguments)
{
    pthread_t thread;
    void *runtime = dlopen(arguments[1], RTLD_LAZY);
    dlclose(dlopen("libresolv.so.2", RTLD_NOW));
    sem_init(&is_inside, 0, 0);
    sem_init(&may_leave, 0, 0);
    pthread_create(&thread, NULL, walk, NULL);
    sem_wait(&is_inside);

    alarm(PATIENCE_SECONDS);
    printf("%d %d\n", !!dlsym(RTLD_DEFAULT, "puts"), !!dlsym(runtime, "clFinish"));
    printf("%d\n", clFinish(scene_create().queue));
    printf("%d\n", !!clGetExtensionFunctionAddressForPlatform(NULL, "clWeighMOCK"));
    sem_post(&may_leave);
    return pthread_join(thread, NULL);
}
