/* Starts the library, and follows forks. */
#include "preload/base/lifecycle.h"

#include <errno.h>
#include <unistd.h>

#include "buffer/lock.h"
#include "preload/annotate/steps.h"
#include "preload/base/closing.h"
#include "preload/base/slow_path.h"
#include "preload/base/stack_bounds.h"
#include "preload/call/timing.h"
#include "preload/exit.h"
#include "preload/intercept/binding.h"
#include "preload/loader/libc.h"
#include "preload/loader/modules.h"
#include "preload/session/config.h"
#include "preload/session/control.h"
#include "preload/session/recorder.h"
#include "preload/session/session.h"
#include "preload/stacks/stacks.h"

enum { NOT_STARTED, STARTING, STARTED };

static _Atomic int stage;

bool lifecycle_has_started(void)
{
    return atomic_load(&stage) == STARTED;
}

static void begin_process(void)
{
    tables_lock_reset();
    timing_forget();
    steps_forget();
    interpreter_inherit();
    session_begin();
}

static void begin_on_slow_path(void *unused)
{
    begin_process();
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
    slow_path_run(begin_on_slow_path, NULL);
}

static void start(const char *program, char *const *environment, bool is_late)
{
    int expected = NOT_STARTED;
    if (!atomic_compare_exchange_strong(&stage, &expected, STARTING))
        return;
    libc_bind_directly();
    int saved_errno = errno;
    config_load(program, environment);
    if (config.options.level == LEVEL_STACKS)
        stacks_start();
    stack_bounds_start();
    begin_process();
    exit_prepare();
    if (config.options.level != LEVEL_OFF) {
        binding_start(is_late);
        pthread_atfork(before_fork, in_parent, in_child);
    }
    errno = saved_errno;
    atomic_store(&stage, STARTED);
}

void lifecycle_ensure_started(void)
{
    if (!lifecycle_has_started())
        start(program_invocation_name, environ, false);
    for (unsigned attempt = 0; !lifecycle_has_started(); attempt++)
        wait_briefly(attempt);
    if (__atomic_load_n(&session->pid, __ATOMIC_ACQUIRE))
        return;
    pthread_mutex_lock(&session->lock);
    if (!session->pid) {
        modules_inherit();
        begin_process();
    }
    pthread_mutex_unlock(&session->lock);
}

static void ensure_started_on_slow_path(void *unused)
{
    lifecycle_ensure_started();
}

bool lifecycle_enter(void)
{
    if (atomic_load(&stage) == NOT_STARTED)
        start(program_invocation_name, environ, false);
    if (!lifecycle_has_started() || config.options.level == LEVEL_OFF || slow_path_is_current())
        return false;
    if (!__atomic_load_n(&session->pid, __ATOMIC_ACQUIRE))
        slow_path_run(ensure_started_on_slow_path, NULL);
    return true;
}

/*
 * The library is linked with -z initfirst, so this usually runs before all other constructors,
 * even libc's, which is why it takes the environment from its arguments. In glibc before 2.34
 * libpthread has that place, and we start when the first object gives notice of its loading.
 */
__attribute__((constructor)) static void load(int count, char **arguments, char **environment)
{
    /* libc's constructor sets `environ`. */
    start(count > 0 ? arguments[0] : "", environment, environ);
}
