/* Starts the library, follows forks, and catches every exit that gives us the chance. */
#include "preload/lifecycle.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "buffer/lock.h"
#include "preload/backstage.h"
#include "preload/binding.h"
#include "preload/closing.h"
#include "preload/config.h"
#include "preload/control.h"
#include "preload/modules.h"
#include "preload/next.h"
#include "preload/recorder.h"
#include "preload/session.h"
#include "preload/stacks.h"
#include "preload/user_hooks.h"

enum { NOT_STARTED, STARTING, STARTED };

static _Atomic int stage;
static uintptr_t next_exit;

bool lifecycle_has_started(void)
{
    return atomic_load(&stage) == STARTED;
}

/* A value that was refused hooks nothing, so no first call would bring the complaint out. */
static bool is_hook_given(void)
{
    return config.options.hook_count || strstr(config.complaint, OPTION_PREFIX "HOOK cannot");
}

static void finish_backstage(void *ending)
{
    static atomic_bool is_reported;
    bool has_trace = atomic_load(&session->is_open);
    if (!atomic_exchange(&is_reported, true)) {
        binding_catch_up_gently();
        if (is_hook_given())
            user_hooks_report(has_trace);
    }
    if (!has_trace)
        return;
    /* Their signals could still end the process through another thread. */
    for (int timer = ITIMER_REAL; timer <= ITIMER_PROF; timer++)
        syscall(SYS_setitimer, timer, &(struct itimerval){0}, NULL);
    session_finish(ending);
}

/*
 * Without us the process would be gone in an instant, so signals that come during the dump stay
 * blocked for good. Only the flush that exit() does next may still end it, by SIGPIPE. That flush,
 * which is all that glibc's fcloseall() does, comes first: a death during the dump costs no output.
 */
static void finish(uint64_t status, bool flushes)
{
    /* A child of vfork() shares our memory, and must leave its parent's trace alone. */
    if (!lifecycle_has_started() || getpid() != __atomic_load_n(&session->pid, __ATOMIC_ACQUIRE))
        return;
    /* A trace that begins from here on is never sealed. Any other runs on until it is. */
    if (!atomic_load(&session->is_open))
        atomic_store(&session->is_closing, true);
    if (!atomic_load(&session->is_open) && !is_hook_given())
        return;
    sigset_t blocked;
    sigset_t before;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    if (flushes)
        (void)fcloseall();
    sigfillset(&blocked);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    backstage_run(finish_backstage, &(struct ending){true, status, NOT_KNOWN, NOT_KNOWN});
    if (flushes && !sigismember(&before, SIGPIPE)) {
        sigdelset(&blocked, SIGPIPE);
        pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    }
}

static void at_exit(int status, void *unused)
{
    finish((uint64_t)status & 0xff, true);
}

static void at_quick(void)
{
    finish(NOT_KNOWN, false);
}

static void begin_backstage(void *unused)
{
    session_begin();
}

static void before_fork(void)
{
    fork_gate_close();
    control_before_fork();
}

static void in_parent(void)
{
    control_after_fork();
    fork_gate_open();
}

static void in_child(void)
{
    fork_gate_reset();
    closing_reset();
    modules_inherit();
    recorder_forget();
    backstage_run(begin_backstage, NULL);
}

static void start(const char *program, char *const *environment)
{
    int expected = NOT_STARTED;
    if (!atomic_compare_exchange_strong(&stage, &expected, STARTING))
        return;
    config_load(program, environment);
    if (config.options.level == LEVEL_STACKS)
        stacks_start();
    session_begin();
    next_exit = binding_start();
    atomic_store(&stage, STARTED);
    if (config.options.level == LEVEL_OFF)
        return;
    pthread_atfork(before_fork, in_parent, in_child);
    /*
     * Handlers run last to first, and on_exit() ties this one to no library: it comes after every
     * destructor, where atexit() or a destructor of our own would come before.
     */
    on_exit(at_exit, NULL);
    (void)at_quick_exit(at_quick);
}

void lifecycle_ensure_started(void)
{
    if (!lifecycle_has_started())
        start(program_invocation_name, environ);
    for (unsigned attempt = 0; !lifecycle_has_started(); attempt++)
        wait_briefly(attempt);
    if (__atomic_load_n(&session->pid, __ATOMIC_ACQUIRE))
        return;
    pthread_mutex_lock(&session->lock);
    if (!session->pid) {
        modules_inherit();
        session_begin();
    }
    pthread_mutex_unlock(&session->lock);
}

/*
 * The library is linked with -z initfirst, so this usually runs before all other constructors,
 * even libc's, which is why it takes the environment from its arguments.
 */
__attribute__((constructor)) static void load(int count, char **arguments, char **environment)
{
    int saved_errno = errno;
    start(count > 0 ? arguments[0] : "", environment);
    errno = saved_errno;
}

EXPORT void _exit(int status)
{
    finish((uint64_t)status & 0xff, false);
    if (next_exit)
        ((void (*)(int))next_exit)(status);
    for (;;)
        syscall(SYS_exit_group, status);
}

EXPORT void _Exit(int status)
{
    _exit(status);
}

/* Another object may take the addresses, and stacks are walked without asking the loader. */
static int close_and_note(void *handle)
{
    int (*real)(void *) = (int (*)(void *))next_close_function();
    if (config.options.level != LEVEL_STACKS)
        return real(handle);
    atomic_fetch_add(&modules_closings, 1);
    int result = real(handle);
    modules_note_closed();
    return result;
}

EXPORT int dlclose(void *handle)
{
    closing_begin();
    int result = close_and_note(handle);
    closing_end();
    return result;
}

/* A shared AddressSanitizer refuses to run unless it is the first library, which we now are. */
EXPORT const char *asan_default_options(void) __asm__("__asan_default_options");

const char *asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
