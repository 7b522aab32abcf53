/*
 * exit_threads WAY COMPANY CALLS: makes calls, and ends with status 7 while other threads live.
 *
 * One of them reads a global that is freed on the way out, as a C++ static is. It wakes only when a
 * file appears in the trace's folder, so it crashes just if it still runs while files are written.
 */
#include <glob.h>
#include <libgen.h>
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/mocks/opencl.h"

enum { STATUS = 7, GLOBAL_SIZE = 1 << 16 };

static const char *way, *company;
static volatile char *global;
static sem_t is_ready;
static int changes;

static int is(const char *word, const char *wanted)
{
    return strcmp(word, wanted) == 0;
}

static void free_global(void)
{
    mprotect((void *)global, GLOBAL_SIZE, PROT_NONE);
}

/* Only the system call itself also blocks the two signals that libc keeps for its own use. */
static void block_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    if (is(company, "masked"))
        pthread_sigmask(SIG_BLOCK, &all, NULL);
}

static void *read_global(void *unused)
{
    char events[4096];
    block_signals();
    sem_post(&is_ready);
    while (read(changes, events, sizeof(events)) > 0)
        (void)*global;
    dprintf(STDERR_FILENO, "a read was interrupted\n");
    return NULL;
}

static void stay(const char *function)
{
    sem_post(&is_ready);
    poll(NULL, 0, -1);
    dprintf(STDERR_FILENO, "a wait was interrupted\n");
}

static int visit(struct dl_phdr_info *object, size_t size, void *unused)
{
    stay(NULL);
    return 1;
}

static void *do_nothing(void *unused)
{
    return NULL;
}

static void work(void)
{
    pthread_t thread;
    sigset_t all;
    sigfillset(&all);
    if (is(company, "calling")) {
        clFinish(NULL);
    } else if (is(company, "allocating")) {
        void *volatile block = malloc(1 << 16);
        free(block);
    } else if (is(company, "making_threads")) {
        if (pthread_create(&thread, NULL, do_nothing, NULL) == 0)
            pthread_join(thread, NULL);
    } else if (is(company, "taking_signals")) {
        pthread_sigmask(SIG_BLOCK, &all, NULL);
        dprintf(STDERR_FILENO, "signal %d\n", sigwaitinfo(&all, NULL));
    }
}

static void *keep_company(void *unused)
{
    if (is(company, "in_a_call")) {
        mock_on_call(stay);
        clFinish(NULL);
    } else if (is(company, "holding_the_loader")) {
        dl_iterate_phdr(visit, NULL);
    } else if (is(company, "holding_a_stream")) {
        flockfile(stdin);
        stay(NULL);
    } else if (is(company, "losing_its_signal_stack")) {
        sigaltstack(&(stack_t){.ss_sp = (void *)global, .ss_size = GLOBAL_SIZE}, NULL);
        stay(NULL);
    } else if (is(company, "waiting") || is(company, "masked")) {
        stay(NULL);
    }
    sem_post(&is_ready);
    for (;;)
        work();
}

static void *leave(void *main_thread)
{
    if (is(way, "after_main"))
        pthread_join(*(pthread_t *)main_thread, NULL);
    exit(STATUS);
}

static void start(void *(*function)(void *))
{
    pthread_create(&(pthread_t){0}, NULL, function, NULL);
    sem_wait(&is_ready);
}

static void watch_trace(void)
{
    glob_t found;
    changes = inotify_init();
    if (glob("out/*/trace.msgpack", 0, NULL, &found) == 0)
        inotify_add_watch(changes, dirname(found.gl_pathv[0]), IN_CREATE | IN_MOVED_TO);
    else if (getenv("LD_PRELOAD"))
        puts("no trace to watch");
}

int main(int count, char **arguments)
{
    static pthread_t main_thread;
    main_thread = pthread_self();
    way = arguments[1];
    company = arguments[2];
    global = mmap(NULL, GLOBAL_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    atexit(free_global);
    at_quick_exit(free_global);
    for (long calls = atol(arguments[3]); calls > 0; calls--)
        clFlush(NULL);

    watch_trace();
    sem_init(&is_ready, 0, 0);
    start(read_global);
    start(keep_company);
    block_signals();
    puts("left in the buffer");

    if (is(way, "quick_exit"))
        quick_exit(STATUS);
    if (is(way, "_exit")) {
        free_global();
        _exit(STATUS);
    }
    if (is(way, "return"))
        return STATUS;
    pthread_create(&(pthread_t){0}, NULL, leave, &main_thread);
    if (is(way, "after_main"))
        pthread_exit(NULL);
    stay(NULL);
    return 1;
}
