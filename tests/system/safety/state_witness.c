/* state_witness SCENARIO: prints a part of its own state, around calls that take every path. */
#include <dirent.h>
#include <dlfcn.h>
#include <fenv.h>
#include <locale.h>
#include <sys/stat.h>

#include "tests/system/support/ledger.h"

/* More than a ring holds. */
#ifdef REAL_RUNTIME
#define CALLS 4000
#else
#define CALLS 6000
#endif

static void work(void)
{
    ledger_create();
    ledger_calls(0, CALLS);
}

static void error_number(void)
{
    errno = EDOM;
    clGetPlatformIDs(0, NULL, NULL);
    CHECK(errno == EDOM);
    ledger_create();
    for (int i = 1; i <= CALLS; i++) {
        errno = i;
        ledger_calls(0, 1);
        CHECK(errno == i);
    }
}

#ifndef REAL_RUNTIME
static void step_errno(const char *function)
{
    errno++;
}

static void runtime_error_number(void)
{
    work();
    mock_on_call(step_errno);
    errno = 0;
    for (int i = 0; i < 20000; i++)
        clFinish(scene.queue);
    printf("%d\n", errno);
}
#endif

static void loader_error(void)
{
    printf("at first: %s\n", dlerror() ? "error" : "none");
    CHECK(!dlopen("libabsent.so", RTLD_NOW));
    work();
    printf("pending: %s\n", dlerror());
    CHECK(dlsym(RTLD_DEFAULT, "clFlush"));
    printf("after a hit: %s\n", dlerror() ? "error" : "none");
    CHECK(!dlsym(RTLD_DEFAULT, "clAbsent"));
    printf("after a miss: %s\n", dlerror());
}

static void environment(void)
{
    work();
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
            puts(*entry);
}

static void cleared_environment(void)
{
    clearenv();
    work();
    CHECK(!environ);
}

static void descriptors(void)
{
    work();
    for (int fd = 0; fd < 4096; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            printf("%d: %x %x\n", fd, fcntl(fd, F_GETFD), fcntl(fd, F_GETFL));
}

static void thread_count(void)
{
    work();
    DIR *tasks = opendir("/proc/self/task");
    int count = 0;
    while (readdir(tasks))
        count++;
    printf("%d\n", count - 2);
}

static void signal_state(void)
{
    sigset_t blocked, pending;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    sigaddset(&blocked, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    raise(SIGUSR1);
    raise(SIGXFSZ);
    work();
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    sigpending(&pending);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        printf("%d: default %d, ignored %d, blocked %d, pending %d\n", number,
               action.sa_handler == SIG_DFL, action.sa_handler == SIG_IGN,
               sigismember(&blocked, number), sigismember(&pending, number));
    }
    stack_t stack;
    sigaltstack(NULL, &stack);
    printf("stack %d\n", stack.ss_flags);
}

/* _exit() drops what is buffered, so the last words show only if someone else flushes them. */
static void standard_output(void)
{
    printf("buffered first, ");
    work();
    CHECK(write(STDOUT_FILENO, "written first, ", 15) == 15);
    fflush(stdout);
    printf("never flushed");
    _exit(0);
}

static void floating_point(void)
{
    volatile double one = 1, three = 3;
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    feraiseexcept(FE_DIVBYZERO);
    work();
    CHECK(fegetround() == FE_UPWARD && fetestexcept(FE_ALL_EXCEPT) == FE_DIVBYZERO);
    printf("%a\n", one / three);
}

/* They stay unmasked through the exit, where statistics are worked out. Many Arm cores lack them.
 */
static void floating_point_traps(void)
{
    feenableexcept(FE_ALL_EXCEPT);
    int traps = fegetexcept();
    work();
    CHECK(fegetexcept() == traps);
}

static void closed_descriptors(void)
{
    work();
    for (int fd = 0; fd < 4096; fd++)
        close(fd);
    for (int fd = 0; fd < 16; fd++)
        CHECK(open("data", O_WRONLY | O_CREAT | O_APPEND, 0644) == fd);
    ledger_calls(0, CALLS);
}

static void changed_directory(void)
{
    unlink("ledger");
    ledger_map();
    mkdir("elsewhere", 0755);
    CHECK(chdir("elsewhere") == 0);
    scene = scene_create();
    ledger_calls(0, CALLS);
}

static void decimal_comma(void)
{
    CHECK(setlocale(LC_ALL, ""));
    work();
    printf("%.1f\n", 1.5);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        {"errno", error_number},
#ifndef REAL_RUNTIME
        {"runtime_errno", runtime_error_number},
#endif
        {"dlerror", loader_error},
        {"environment", environment},
        {"cleared_environment", cleared_environment},
        {"descriptors", descriptors},
        {"thread_count", thread_count},
        {"signal_state", signal_state},
        {"standard_output", standard_output},
        {"floating_point", floating_point},
        {"floating_point_traps", floating_point_traps},
        {"closed_descriptors", closed_descriptors},
        {"changed_directory", changed_directory},
        {"decimal_comma", decimal_comma},
        {NULL, NULL},
    };
    CHECK(count == 2);
    scenario_play(scenarios, arguments[1]);
    return 0;
}
