/* Lets something else happen just as acceltap is about to change or copy its switches. */
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "preload/acceltap.h"

static void (*volatile detour)(void);
static int stopped[2];

/* acceltap calls this before any slow work. */
int pthread_setcancelstate(int state, int *old_state)
{
    void (*taken)(void) = detour;
    detour = NULL;
    if (taken)
        taken();
    int (*real)(int, int *) = dlsym(RTLD_NEXT, "pthread_setcancelstate");
    return real(state, old_state);
}

static void *step(void *unused)
{
    acceltap_step();
    return NULL;
}

static void step_in_another_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, step, NULL);
    pthread_join(thread, NULL);
}

static int steps(void)
{
    acceltap_step();
    detour = step_in_another_thread;
    acceltap_step();
    acceltap_mark("in step 3");
    acceltap_step();
    acceltap_mark("in step 4");
    return detour != NULL;
}

static void wait_for_the_stop(void)
{
    close(stopped[1]);
    if (read(stopped[0], &(char){0}, 1) != 0)
        _exit(1);
}

static int stop_after_fork(void)
{
    int status = 0;
    acceltap_start();
    detour = wait_for_the_stop;
    if (pipe(stopped) == 0 && fork() == 0) {
        acceltap_mark("in the child");
        return 0;
    }
    detour = NULL;
    acceltap_stop();
    close(stopped[1]);
    wait(&status);
    return status != 0;
}

int main(int count, char **arguments)
{
    return strcmp(arguments[1], "steps") == 0 ? steps() : stop_after_fork();
}
