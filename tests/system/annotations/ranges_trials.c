/* Usage: TRIAL [COUNT]. Ranges through acceltap.h, or with -DWITH_NVTX or -DWITH_ROCTX. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#if defined(WITH_NVTX)
#include <nvtx3/nvToolsExt.h>
#define PUSH nvtxRangePushA
#define POP nvtxRangePop
#define MARK nvtxMarkA
#elif defined(WITH_ROCTX)
#include "tests/mocks/roctx.h"
#define PUSH roctxRangePushA
#define POP roctxRangePop
#define MARK roctxMarkA
#else
#include "preload/acceltap.h"
#define PUSH acceltap_range_push
#define POP acceltap_range_pop
#define MARK acceltap_mark
#endif

enum { THREADS = 8 };

static long count;
static volatile sig_atomic_t handled;

static void range(const char *name)
{
    PUSH(name);
    POP();
}

static void unbalanced(void)
{
    errno = EDOM;
    POP();
    PUSH("outer");
    PUSH("inner");
    MARK("mark");
    POP();
    printf("%d\n", errno == EDOM);
}

static void killed(void)
{
    range("closed");
    PUSH("outer");
    PUSH("inner");
    range("last");
    (void)raise(SIGKILL);
}

static void deep(void)
{
    for (long i = 0; i < count; i++)
        PUSH("level");
    for (long i = 0; i < count; i++)
        POP();
    range("after");
}

static void leaky(void)
{
    for (long i = 0; i < count; i++) {
        PUSH("forgotten");
        range("kept");
    }
}

static void *leave_open(void *unused)
{
    PUSH("left open");
    range("closed");
    return NULL;
}

static void short_threads(void)
{
    for (long i = 0; i < count; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, leave_open, NULL);
        pthread_join(thread, NULL);
    }
}

/* The threads race to be the first with each name. */
static void *name_anew(void *unused)
{
    char name[32];
    PUSH("thread");
    for (long i = 0; i < count; i++) {
        (void)snprintf(name, sizeof(name), "item %ld", i);
        range(name);
    }
    POP();
    return NULL;
}

static void distinct(void)
{
    name_anew(NULL);
}

static void threads(void)
{
    pthread_t all[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&all[i], NULL, name_anew, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(all[i], NULL);
}

static void on_alarm(int number)
{
    static char name[] = "handler a";
    if (handled == count - 1)
        (void)signal(SIGALRM, SIG_IGN);
    name[8] = (char)('a' + handled++ % 26);
    range(name);
}

static void signals(void)
{
    range("first"); /* NVTX would wait for ever if a handler interrupted its first call. */
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    long made = 0;
    for (; handled < count; made++) {
        range(made % 2 ? "odd" : "even");
        for (volatile int i = 0; i < 300; i++)
            continue;
    }
    printf("%ld %d\n", made, handled);
}

static void forks(void)
{
    for (long i = 0; i < count; i++)
        PUSH("around");
    pid_t child = fork();
    range(child ? "parent" : "child");
    for (long i = 0; i < count; i++)
        POP();
    if (child)
        waitpid(child, NULL, 0);
}

static void odd_names(void)
{
    static char text[1 << 20];
    const char *names[] = {"a,b", "say \"hi\"", "two\nlines", "=1+1", "bad \xff\xc3", "é€", NULL};
    for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
        range(names[i]);
    range(memset(text, 'x', sizeof(text) - 1));
    range(memcpy(text, "same place", sizeof("same place")));
    range(memcpy(text, "same", sizeof("same")));
    PUSH(memcpy(text, "same place", sizeof("same place")));
    text[0] = 'n';
    POP();
}

static void long_names(void)
{
    char name[4000] = "";
    memset(name, 'x', sizeof(name) - 1);
    for (long i = 0; i < count; i++) {
        (void)snprintf(name + sizeof(name) - 20, 20, "%ld", i);
        range(name);
    }
}

int main(int argument_count, char **arguments)
{
#define TRIAL(name)                                                                                \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } trials[] = {TRIAL(unbalanced), TRIAL(killed),    TRIAL(deep),          TRIAL(leaky),
                  TRIAL(distinct),   TRIAL(threads),   TRIAL(short_threads), TRIAL(signals),
                  TRIAL(forks),      TRIAL(odd_names), TRIAL(long_names)};
    count = argument_count > 2 ? strtol(arguments[2], NULL, 10) : 0;
    for (size_t i = 0; argument_count > 1 && i < sizeof(trials) / sizeof(*trials); i++)
        if (strcmp(arguments[1], trials[i].name) == 0) {
            trials[i].run();
            return 0;
        }
    return 2;
}
