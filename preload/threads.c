/*
 * glibc keeps a signal for making all threads change their user, and lets no program block it or
 * wait for it. Sent to the process, it reaches some thread that has not yet stopped.
 */
#include "preload/threads.h"

#include <signal.h>

#include "preload/raw_call.h"

#define SIGNAL_OF_GLIBC 33

/* So many threads are woken at once, and none that was woken finds that others took every signal.
 */
#define FIRST_SIGNALS 32

#define HAS_RESTORER 0x04000000

/* As the kernel takes it. libc's sigaction() refuses this signal. */
struct kernel_action {
    void (*handler)(int number);
    uint64_t flags;
    void (*restorer)(int number);
    uint64_t mask;
};

static void send_signals(int count)
{
    long pid = raw_call(SYS_getpid, 0, 0, 0, 0);
    while (count--)
        raw_call(SYS_kill, (uintptr_t)pid, SIGNAL_OF_GLIBC, 0, 0);
}

/* Signals stay pending afterwards, for a thread that is just starting or leaves backstage. */
static void stop(int number)
{
    send_signals(2);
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
    /* If a destructor has freed a thread's signal stack, the kernel sends it this one instead. */
    stop_at(SIGSEGV, 0);
    if (stop_at(SIGNAL_OF_GLIBC, SA_ONSTACK))
        send_signals(FIRST_SIGNALS);
}
