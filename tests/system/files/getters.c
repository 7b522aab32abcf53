/* getters WAY COUNT: calls a runtime's getters, and prints how often. LIBRARY and DRIVER are the
 * runtimes. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "preload/acceltap.h"

int hipGetDevice(int *device), hipGetLastError(void), hipDeviceSynchronize(void);
int cuStreamGetCaptureInfo_v3(long, long, long, long, long, long, long last);

#if defined(DRIVER)
int cuStreamGetCaptureInfo_v3(long a, long b, long c, long d, long e, long f, long last)
{
    return a == 0 && b == 2 && c == 3 && d == 4 && e == 5 && f == 6 ? (int)last : -1;
}
#elif defined(LIBRARY)
int hipGetDevice(int *device)
{
    return device ? *device = 0 : 1;
}

int hipGetLastError(void)
{
    return 2;
}

int hipDeviceSynchronize(void)
{
    return 0;
}
#else
static long count;
static _Atomic long made;

static void get(int unused)
{
    int device = -1;
    if (hipGetDevice(&device) != 0 || device != 0)
        abort();
    made++;
}

/* Every tenth round has a failure, from the first. */
static void *loop(void *unused)
{
    for (long i = 0; i < count; i++) {
        get(0);
        if (i % 10 == 0 && (++made, hipGetDevice(NULL) != 1 || hipGetLastError() != 2))
            abort();
    }
    return NULL;
}

static void in_threads(int side_by_side)
{
    pthread_t threads[3];
    for (int i = 0; i < side_by_side; i++)
        pthread_create(&threads[i], NULL, loop, NULL);
    for (int i = 0; i < side_by_side; i++)
        pthread_join(threads[i], NULL);
}

static void tick_every(long us)
{
    (void)signal(SIGALRM, us ? get : SIG_IGN);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, us}, {0, us}}, NULL);
}

static void pause_for_input(void)
{
    if (puts("waiting") < 0 || fflush(stdout) != 0 || getchar() == EOF)
        abort();
}

int main(int argument_count, char **arguments)
{
    const char *way = arguments[1];
    count = strtol(arguments[2], NULL, 10);
    hipDeviceSynchronize();
    if (strcmp(way, "signals") == 0)
        tick_every(200);
    for (int i = 0; strcmp(way, "late_failures") == 0 && i < 10; i++)
        get(0);
    loop(NULL);
    tick_every(0);
    if (strcmp(way, "threads") == 0)
        in_threads(3);
    for (int i = 0; strcmp(way, "successors") == 0 && i < 3; i++, usleep(20000))
        in_threads(1);
    for (long i = 0; strcmp(way, "wide") == 0 && i < count; i++)
        if (cuStreamGetCaptureInfo_v3(0, 2, 3, 4, 5, 6, i % 2) != i % 2)
            abort();
    if (strcmp(way, "pause") == 0) {
        long before = made;
        acceltap_stop();
        loop(NULL);
        made = before;
        acceltap_start();
        loop(NULL);
    }
    if (strcmp(way, "wait") == 0) {
        pause_for_input();
        loop(NULL);
        pause_for_input();
    }
    if (strcmp(way, "fork") == 0 && fork() == 0) {
        loop(NULL);
        return 0;
    }
    wait(NULL);
    printf("%ld\n", made);
    return strcmp(way, "kill") == 0 && (fflush(stdout) != 0 || raise(SIGKILL) != 0);
}
#endif
