/*
 * fork_in_loader walk|PLUGIN libc|lookup|call: forks while another thread is inside the loader,
 * listing the objects or running the plugin's constructor. The child inherits that thread's lock.
 */
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/mocks/opencl.h"

enum { PATIENCE_SECONDS = 10 };

static sem_t is_inside, may_leave;
static pid_t child;

static void stay(const char *function)
{
    sem_post(&is_inside);
    while (sem_wait(&may_leave))
        continue;
}

static int visit(struct dl_phdr_info *object, size_t size, void *unused)
{
    stay(NULL);
    return 1;
}

static void *enter_loader(void *how)
{
    if (strcmp(how, "walk") == 0) {
        dl_iterate_phdr(visit, NULL);
        return NULL;
    }
    mock_on_call(stay);
    return dlopen(how, RTLD_NOW);
}

static int act(const char *action)
{
    if (strcmp(action, "libc") == 0)
        return !dlsym(RTLD_DEFAULT, "puts");
    if (strcmp(action, "call") == 0)
        return clGetPlatformIDs(0, NULL, NULL);
    __typeof__(clGetPlatformIDs) *found = NULL;
    *(void **)&found = dlsym(RTLD_DEFAULT, "clGetPlatformIDs");
    return found(0, NULL, NULL);
}

static void give_up(int number)
{
    kill(child, SIGKILL);
}

int main(int count, char **arguments)
{
    pthread_t thread;
    sem_init(&is_inside, 0, 0);
    sem_init(&may_leave, 0, 0);
    (void)dlopen("libm.so.6", RTLD_NOW);
    pthread_create(&thread, NULL, enter_loader, arguments[1]);
    sem_wait(&is_inside);

    child = fork();
    if (child == 0)
        _exit(act(arguments[2]));
    int status = 0;
    signal(SIGALRM, give_up);
    alarm(PATIENCE_SECONDS);
    waitpid(child, &status, 0);
    alarm(0);
    printf("child %d\n", status);

    mock_on_call(NULL);
    sem_post(&may_leave);
    return pthread_join(thread, NULL);
}
