/*
 * glibc keeps a signal for making all threads change their user, and lets no program block it or
 * wait for it. Sent to the process, it reaches some thread that has not yet stopped.
 */
#include "preload/base/threads.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "buffer/lock.h"
#include "preload/base/raw_call.h"

#define SIGNAL_OF_GLIBC 33

/* So many threads are woken at once, and none that was woken finds that others took every signal.
 */
#define FIRST_SIGNALS 32

/* About a second. */
#define TRACER_PATIENCE 10000

#define HAS_RESTORER 0x04000000

/* As the kernel takes it. libc's sigaction() refuses this signal. */
struct kernel_action {
    void (*handler)(int number);
    uint64_t flags;
    void (*restorer)(int number);
    uint64_t mask;
};

static _Atomic long stopped; /* and the one that stops them */

static void send_signals(int count)
{
    long pid = raw_call(SYS_getpid, 0, 0, 0, 0);
    while (count--)
        raw_call(SYS_kill, (uintptr_t)pid, SIGNAL_OF_GLIBC, 0, 0);
}

/* Signals stay pending afterwards, for a thread that is just starting or leaves the slow path. */
static void stop(int number)
{
    send_signals(2);
    stopped++;
    for (;;)
        raw_call(SYS_rt_sigsuspend, (uintptr_t) & (uint64_t){UINT64_MAX}, sizeof(uint64_t), 0, 0);
}

static bool stop_at(int number, uint64_t flags)
{
    struct kernel_action action = {stop, flags | HAS_RESTORER, stop, UINT64_MAX};
    return !raw_call(SYS_rt_sigaction, (uintptr_t)number, (uintptr_t)&action, 0, sizeof(uint64_t));
}

void threads_stop_others(void)
{
    stopped++;
    /* If a destructor has freed a thread's signal stack, the kernel sends it this one instead. */
    stop_at(SIGSEGV, 0);
    if (stop_at(SIGNAL_OF_GLIBC, SA_ONSTACK))
        send_signals(FIRST_SIGNALS);
}

static long status_number(const char *label)
{
    char text[4 * KIB] = "";
    int fd = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    const char *found = read(fd, text, sizeof(text) - 1) > 0 ? strstr(text, label) : NULL;
    close(fd);
    long number = 0;
    for (const char *at = found ? found + strlen(label) : ""; *at >= '0' && *at <= '9'; at++)
        number = 10 * number + (*at - '0');
    return number;
}

void threads_await_tracer(void)
{
    if (!stopped || !status_number("\nTracerPid:\t"))
        return;
    for (unsigned attempt = 0; attempt < TRACER_PATIENCE && stopped < status_number("\nThreads:\t");
         attempt++)
        wait_briefly(attempt);
}
