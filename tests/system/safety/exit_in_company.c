/* exit_in_company SCENARIO CALLS: makes calls, then exits with something else still going on. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tests/mocks/opencl.h"

static struct scene scene;

static void *call_for_ever(void *unused)
{
    for (;;)
        clFlush(scene.queue);
}

/* As a pipe whose reader is slow. */
static ssize_t write_slowly(void *unused, const char *bytes, size_t size)
{
    usleep(300000);
    return (ssize_t)size;
}

static void hang(const char *function)
{
    puts("hanging");
    fflush(stdout);
    pause();
}

/* The signal is due long before the files are written, and long after a bare exit. */
static void start_timer(void)
{
    timer_t timer = NULL;
    timer_create(CLOCK_MONOTONIC, NULL, &timer);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 50000000}, NULL);
}

static void print_resident_mib(void)
{
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    if (file && fscanf(file, "%*s %ld", &pages) == 1)
        printf("%ld\n", pages * sysconf(_SC_PAGESIZE) >> 20);
}

int main(int count, char **arguments)
{
    const char *scenario = arguments[1];
    if (strcmp(scenario, "locked") == 0 && mlockall(MCL_CURRENT | MCL_FUTURE) != 0)
        return 77;
    scene = scene_create();
    for (int i = 0; i < 2 && strcmp(scenario, "threads") == 0; i++)
        pthread_create(&(pthread_t){0}, NULL, call_for_ever, NULL);
    for (long calls = atol(arguments[2]); calls > 0; calls--)
        clFlush(scene.queue);

    if (strcmp(scenario, "locked") == 0)
        print_resident_mib();
    if (strcmp(scenario, "hang") == 0) {
        mock_on_call(hang);
        clFinish(scene.queue);
    }
    if (strcmp(scenario, "failing_child") == 0 && fork() == 0) {
        clFlush(scene.queue);
        exit(3);
    }
    if (strcmp(scenario, "threads") == 0)
        fputs("left for the exit",
              fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_slowly}));
    wait(NULL);
    puts("result");
    if (strcmp(scenario, "timer") == 0)
        start_timer();
    return 0;
}
