/* ledger_forks SCENARIO: the parent calls in lane 0 before and after it makes children. */
#include <dlfcn.h>
#include <link.h>
#include <semaphore.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "tests/system/support/ledger.h"

/* More than a ring holds. */
#define CALLS 6000
#define CHILDREN 40

static void reap(pid_t child)
{
    int status = 0;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK(status == 0);
}

static void branch(pid_t child, unsigned lane, uint64_t calls)
{
    if (child == 0) {
        alarm(30); /* a child that hangs must not outlive the test */
        ledger_calls(lane, calls);
        if (calls) /* new to the process, so it has to be bound */
            clGetKernelInfo(scene.kernel, CL_KERNEL_NUM_ARGS, 0, NULL, NULL);
        _exit(0);
    }
    reap(child);
}

static void plain_fork(void)
{
    branch(fork(), 1, CALLS);
}

static void silent_child(void)
{
    branch(fork(), 1, 0);
}

static void raw_clone(void)
{
    branch(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0), 1, CALLS);
}

static void fork_without_handlers(void)
{
#if __GLIBC_PREREQ(2, 34)
    branch(_Fork(), 1, CALLS);
#else
    raw_clone();
#endif
}

static void grandchild(void)
{
    pid_t child = fork();
    if (child == 0) {
        ledger_calls(1, 10);
        branch(fork(), 2, CALLS);
    }
    branch(child, 1, CALLS);
}

static pid_t forked;

static void fork_now(const char *function)
{
    forked = fork();
}

static void inside_call(void)
{
    mock_on_call(fork_now);
    CHECK(clFinish(scene.queue) == CL_SUCCESS);
    branch(forked, 1, CALLS);
}

static atomic_bool is_done;

static void *keep_recording(void *lane)
{
    /* The pauses bound the number of rows, however slow the forks are. */
    for (int round = 0; round < 400 && !is_done; round++) {
        ledger_calls((uintptr_t)lane, 100);
        usleep(50);
    }
    return NULL;
}

static void *keep_binding(void *unused)
{
    for (unsigned i = 0; i < 20000 && !is_done; i++) {
        char name[32];
        snprintf(name, sizeof(name), "kernel%u", i);
        CHECK(dlsym(RTLD_DEFAULT, "clFlush"));
        clReleaseKernel(clCreateKernel(NULL, name, NULL));
    }
    return NULL;
}

static void fork_beside(void *(*work)(void *))
{
    pthread_t threads[] = {thread_start(work, 100), thread_start(work, 101)};
    for (unsigned lane = 1; lane <= CHILDREN; lane++)
        branch(fork(), lane, 10);
    is_done = true;
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}

static void while_recording(void)
{
    fork_beside(keep_recording);
}

static void while_binding(void)
{
    fork_beside(keep_binding);
}

static sem_t is_held, may_go;

static int hold(struct dl_phdr_info *object, size_t size, void *unused)
{
    sem_post(&is_held);
    sem_wait(&may_go);
    return 1;
}

static void *walk_objects(void *unused)
{
    dl_iterate_phdr(hold, NULL);
    return NULL;
}

/* Unwinders and dlopen() take this lock too, and a child inherits it locked for good. */
static void fork_while_loader_is_locked(const char *looked_up)
{
    sem_init(&is_held, 0, 0);
    sem_init(&may_go, 0, 0);
    pthread_t thread = thread_start(walk_objects, 0);
    sem_wait(&is_held);
    pid_t child = fork();
    sem_post(&may_go);
    if (child == 0) {
        /* A hang with every signal blocked would outlast alarm(). */
        timer_t timer;
        struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
        syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, memset(&timer, 0, sizeof(timer)));
        syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){.it_value.tv_sec = 10}, NULL);
        CHECK(looked_up == NULL || dlsym(RTLD_DEFAULT, looked_up));
    }
    branch(child, 1, 10);
    pthread_join(thread, NULL);
}

static void locked_call(void)
{
    fork_while_loader_is_locked(NULL);
}

static void locked_call_after_load(void)
{
    CHECK(dlopen("libm.so.6", RTLD_NOW));
    fork_while_loader_is_locked(NULL);
}

static void locked_lookup(void)
{
    fork_while_loader_is_locked("getpid");
}

static void locked_runtime_lookup(void)
{
    fork_while_loader_is_locked("clFlush");
}

static void vfork_exit(void)
{
    pid_t child = vfork();
    if (child == 0)
        _exit(0);
    reap(child);
}

static void vfork_call(void)
{
    pid_t child = vfork();
    if (child == 0) {
        ledger_calls(1, CALLS);
        _exit(0);
    }
    reap(child);
}

static void vfork_exec(void)
{
    pid_t child = vfork();
    if (child == 0) {
        execl(program_invocation_name, program_invocation_name, "child", (char *)NULL);
        _exit(1);
    }
    reap(child);
}

static void spawn(void)
{
    pid_t child = 0;
    char *words[] = {program_invocation_name, "child", NULL};
    CHECK(posix_spawn(&child, words[0], NULL, NULL, words, environ) == 0);
    reap(child);
}

static void through_shell(void)
{
    setenv("SELF", program_invocation_name, 1);
    CHECK(system("\"$SELF\" child") == 0);
}

/* The daemon keeps standard output, so whoever reads that to its end has waited for it. */
static void daemonise(void)
{
    for (int i = 0; i < 2; i++) {
        if (fork() != 0)
            exit(0);
        setsid();
    }
    CHECK(chdir("/") == 0);
    for (int fd = 3; fd < 1024; fd++)
        close(fd);
    ledger_calls(1, CALLS);
    exit(0);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        {"fork", plain_fork},
        {"silent_child", silent_child},
        {"raw_clone", raw_clone},
        {"_Fork", fork_without_handlers},
        {"grandchild", grandchild},
        {"inside_call", inside_call},
        {"while_recording", while_recording},
        {"while_binding", while_binding},
        {"locked_call", locked_call},
        {"locked_call_after_load", locked_call_after_load},
        {"locked_lookup", locked_lookup},
        {"locked_runtime_lookup", locked_runtime_lookup},
        {"vfork_exit", vfork_exit},
        {"vfork_call", vfork_call},
        {"vfork_exec", vfork_exec},
        {"posix_spawn", spawn},
        {"system", through_shell},
        {"daemonise", daemonise},
        {NULL, NULL},
    };
    CHECK(count == 2);
    if (strcmp(arguments[1], "child") == 0) {
        ledger_join();
        ledger_calls(1, CALLS);
        return 0;
    }
    ledger_create();
    ledger_calls(0, CALLS);
    scenario_play(scenarios, arguments[1]);
    ledger_calls(0, 100);
    puts("done");
    return 0;
}
