/* Catches every exit that gives us the chance, and finishes the trace before the process ends. */
#include "preload/exit.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "preload/base/raw_call.h"
#include "preload/base/slow_path.h"
#include "preload/base/threads.h"
#include "preload/intercept/binding.h"
#include "preload/intercept/user_hooks.h"
#include "preload/loader/libc.h"
#include "preload/loader/next.h"
#include "preload/session/config.h"
#include "preload/session/job.h"
#include "preload/session/session.h"

#define SIGNAL_BIT(number) ((uint64_t)1 << ((number)-1))

int register_quick(void (*handler)(void *unused, int status),
                   void *object) __asm__("__cxa_at_quick_exit");

static uintptr_t next_exit;

struct leaving {
    int status;
    bool stops_threads;
};

/* A value that was refused hooks nothing, so no first call would bring the complaint out. */
static bool is_hook_given(void)
{
    return config.options.hook_count || strstr(config.complaint, OPTION_PREFIX "HOOK cannot");
}

/* With no trace to list them in, calls that passed us by would go unmentioned. */
static void log_unseen(void)
{
    struct name_list list = names_list();
    for (const struct name *name; (name = name_list_next(&list));)
        if (name->kind == NAME_UNSEEN)
            log_line(LOG_WARN, "unseen: %s", name->text);
}

static void finish_on_slow_path(void *argument)
{
    static atomic_bool is_reported;
    const struct leaving *leaving = argument;
    bool has_trace = atomic_load(&session->is_open);
    if (!atomic_exchange(&is_reported, true)) {
        binding_catch_up_gently();
        if (!has_trace && !job_is_forked_copy())
            log_unseen();
        if (is_hook_given())
            user_hooks_report(has_trace);
    }
    if (has_trace)
        session_finish(&(struct ending){true, leaving->status & 0xff, NOT_KNOWN, NOT_KNOWN},
                       leaving->stops_threads);
    threads_await_tracer();
}

static bool has_work(void)
{
    /* A child of vfork() shares our memory, and must leave its parent's trace alone. */
    if (!next_exit || config.options.level == LEVEL_OFF ||
        getpid() != __atomic_load_n(&session->pid, __ATOMIC_ACQUIRE))
        return false;
    /* A trace that begins from here on is never sealed. Any other runs on until it is. */
    if (!atomic_load(&session->is_open))
        atomic_store(&session->is_closing, true);
    return atomic_load(&session->is_open) || is_hook_given() || atomic_load(&imports_have_unseen) ||
           binding_is_behind();
}

/* Returns the signals that were blocked. libc's function would leave two of its own open. */
static uint64_t change_signals(int how, uint64_t signals)
{
    uint64_t before = 0;
    raw_call(SYS_rt_sigprocmask, how, (uintptr_t)&signals, (uintptr_t)&before, sizeof(signals));
    return before;
}

/* Without us the process would be gone in an instant, so signals stay blocked for good. */
static void finish(int status, bool stops_threads)
{
    change_signals(SIG_BLOCK, UINT64_MAX);
    slow_path_run(finish_on_slow_path, &(struct leaving){status, stops_threads});
}

static _Noreturn void end_process(int status)
{
    for (;;)
        raw_call(SYS_exit_group, status, 0, 0, 0);
}

/*
 * What is left of exit() may need a lock that a stopped thread holds, so it is done first: handlers
 * that are older than ours, as a sanitizer's can be, and the flush, which is all that glibc's
 * fcloseall() does. If the flush raises SIGPIPE, that ends the process once the files are written.
 */
static void at_exit(int status, void *unused)
{
    if (!has_work())
        return;
    ((void (*)(void *))libc_definition("__cxa_finalize"))(NULL);
    uint64_t blocked = change_signals(SIG_BLOCK, SIGNAL_BIT(SIGPIPE));
    (void)fcloseall();
    finish(status, true);
    change_signals(SIG_UNBLOCK, SIGNAL_BIT(SIGPIPE) & ~blocked);
    end_process(status);
}

static void at_quick(void *unused, int status)
{
    if (!has_work())
        return;
    finish(status, true);
    end_process(status);
}

void exit_prepare(void)
{
    next_exit = next_definition("_exit");
    if (config.options.level == LEVEL_OFF)
        return;
    /*
     * Handlers run last to first, and these are tied to no library: they come after every
     * destructor, where atexit() or a destructor of our own would come before.
     */
    on_exit(at_exit, NULL);
    register_quick(at_quick, NULL);
}

/* Another preload's _exit() may need the other threads. No destructor has run under them. */
EXPORT void _exit(int status)
{
    if (has_work())
        finish(status, next_exit == libc_definition("_exit"));
    if (next_exit)
        ((void (*)(int))next_exit)(status);
    end_process(status);
}

EXPORT void _Exit(int status)
{
    _exit(status);
}
