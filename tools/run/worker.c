/* Starts workers, and waits for them as long as there is time. */
#include "tools/run/worker.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "buffer/clock.h"
#include "tools/base/messages.h"
#include "tools/base/timing.h"

/* To remove an unfinished file. One that needs longer does so after we have gone. */
#define TIDYING_NS 250000000

static sigset_t awaited;
static sigset_t former;
static int caught;

void workers_begin(void)
{
    static const int numbers[] = {SIGTERM, SIGINT};
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&awaited, numbers[i]);
    }
    sigprocmask(SIG_BLOCK, &awaited, &former);
}

void workers_end(void)
{
    if (caught)
        (void)raise(caught);
    sigprocmask(SIG_SETMASK, &former, NULL);
}

void *workers_share(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    must(memory == MAP_FAILED ? -ENOMEM : 0);
    return memory;
}

pid_t worker_start(void (*work)(void *context), void *context)
{
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        (void)signal(SIGTERM, SIG_DFL);
        sigaddset(&awaited, SIGTERM);
        sigprocmask(SIG_UNBLOCK, &awaited, NULL);
    }
    if (pid <= 0)
        work(context);
    if (pid == 0)
        _exit(0);
    return pid;
}

bool worker_await(pid_t worker, uint64_t deadline_ns)
{
    int status = 0;
    bool is_told = false;
    while (worker > 0 && waitpid(worker, &status, WNOHANG) == 0) {
        uint64_t now_ns = clock_monotonic_ns();
        if (!is_told && (caught || now_ns >= deadline_ns)) {
            kill(worker, SIGTERM);
            is_told = true;
            deadline_ns = now_ns + TIDYING_NS;
        }
        if (now_ns >= deadline_ns)
            return false;
        struct timespec pause = timespec_from_ns(LESSER(deadline_ns - now_ns, SECOND_NS));
        int number = sigtimedwait(&awaited, NULL, &pause);
        caught = number == SIGTERM || number == SIGINT ? number : caught;
    }
    return WIFEXITED(status);
}
