/* Finds the processes, and shares a hundredth of a core among them. */
#include "tools/sample/host_sampler.h"

#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/base/thread.h"
#include "tools/base/timing.h"
#include "tools/sample/subject.h"

#define MILLISECOND_NS ((uint64_t)1000000)
#define LEAST_PAUSE_NS (2 * MILLISECOND_NS)
#define QUIET_NS MILLISECOND_NS

/* It rests so many times as long as it works. */
#define REST_FACTOR 110

#define SUBJECT_LIMIT 1024
#define TRACE_PATIENCE_NS (5000 * MILLISECOND_NS)
#define STOP_PATIENCE_NS (300 * MILLISECOND_NS)

struct followed_trace {
    uint64_t id;
    pid_t pid;
    struct folder *folder;
};

static struct {
    pthread_t thread;
    bool is_running;
    sem_t stop;
    pthread_mutex_t lock;
    struct vector arrivals; /* struct followed_trace, under the lock */

    /* The thread's own. */
    struct vector traces;
    struct vector subjects;
    struct sampling sampling;
} sampler = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void add_subject(pid_t pid, bool has_trace)
{
    VECTOR_EACH (struct subject, subject, sampler.subjects) {
        if (subject->pid != pid || subject->has_ended)
            continue;
        /* It may have become another program since the last look. */
        if (has_trace && !subject->trace_id)
            subject->due_ns = subject->directory = 0;
        return;
    }
    if (VECTOR_COUNT(sampler.subjects, struct subject) < SUBJECT_LIMIT)
        *VECTOR_ADD(sampler.subjects, struct subject) =
            (struct subject){pid, .found_ns = clock_monotonic_ns()};
}

/* Those that another thread has started are found by their traces. */
static void add_children(pid_t pid)
{
    OUT_STRING(path, 64);
    out_format(&path, "/proc/%d/task/%d/children", pid, pid);
    char text[4096] = "";
    int fd = open(out_string(&path), O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    ssize_t size = read(fd, text, sizeof(text) - 1);
    close(fd);
    for (char *at = text, *end; size > 0; at = end) {
        pid_t child = (pid_t)strtol(at, &end, 10);
        if (*end != ' ' || end == at)
            break;
        add_subject(child, false);
    }
}

static void take_arrivals(void)
{
    pthread_mutex_lock(&sampler.lock);
    VECTOR_EACH (const struct followed_trace, trace, sampler.arrivals) {
        *VECTOR_ADD(sampler.traces, struct followed_trace) = *trace;
        add_subject(trace->pid, true);
    }
    sampler.arrivals.size = 0;
    pthread_mutex_unlock(&sampler.lock);
}

static void find_folder(struct subject *subject)
{
    VECTOR_EACH (struct followed_trace, trace, sampler.traces) {
        if (subject->folder || trace->id != subject->trace_id || trace->pid != subject->pid)
            continue;
        subject->folder = trace->folder;
        sampler.traces.size -= sizeof(*trace);
        *trace = *(struct followed_trace *)(sampler.traces.data + sampler.traces.size);
    }
}

static void end_subject(struct subject *subject)
{
    find_folder(subject);
    subject_write(subject);
    subject_free(subject);
    sampler.subjects.size -= sizeof(*subject);
    *subject = *(struct subject *)(sampler.subjects.data + sampler.subjects.size);
}

/* A process that has made no call is looked at ever less often, and one without Python seldom. */
static bool visit(struct subject *subject, uint64_t now_ns)
{
    if (subject->has_ended)
        return false;
    if (!subject->directory)
        subject->directory = remote_find_directory(subject->pid);
    if (subject->directory ? !subject_look(subject, &sampler.sampling)
                           : kill(subject->pid, 0) != 0) {
        subject->has_ended = true;
        subject->due_ns = now_ns + TRACE_PATIENCE_NS;
        find_folder(subject);
        return subject->trace_id && !subject->folder;
    }
    uint64_t age_ns = now_ns - LESSER(subject->found_ns, now_ns);
    subject->due_ns = now_ns + (subject->trace_id      ? 0
                                : subject->has_threads ? age_ns / 256
                                : subject->directory   ? LESSER(age_ns / 2, SECOND_NS / 10)
                                                       : 2 * age_ns);
    find_folder(subject);
    if (subject->folder && now_ns >= subject->write_due_ns) {
        subject_write(subject);
        subject->write_due_ns = now_ns + LESSER(SECOND_NS / 2 + age_ns / 16, 5UL * SECOND_NS);
    }
    return true;
}

/* Returns when the next is due. */
static uint64_t visit_all(uint64_t now_ns)
{
    uint64_t due_ns = UINT64_MAX;
    for (size_t i = VECTOR_COUNT(sampler.subjects, struct subject); i--;) {
        struct subject *subject = VECTOR_ITEMS(sampler.subjects, struct subject) + i;
        if (now_ns < subject->due_ns || visit(subject, now_ns))
            due_ns = LESSER(due_ns, subject->due_ns);
        else
            end_subject(subject);
    }
    return due_ns;
}

/* sem_timedwait() goes by the time of day, and its monotonic sibling is too new. */
static bool rest(uint64_t ns)
{
    struct timespec end = timespec_from_ns(clock_unix_ns() + ns);
    return sem_timedwait(&sampler.stop, &end) != 0;
}

static void *sample_until_stopped(void *unused)
{
    struct clock_pair origin = clock_origin();
    clock_choose(&origin);
    uint64_t search_ns = 0;
    uint64_t used_ns = 0;
    uint64_t owed_ns = 0;
    for (uint64_t pause_ns = 5 * MILLISECOND_NS; rest(pause_ns);) {
        struct clock_pair now = clock_pair_now();
        uint64_t age_ns = now.monotonic_ns - origin.monotonic_ns;
        sampler.sampling.quiet_ticks =
            (uint64_t)((uint128)(now.ticks - origin.ticks) * QUIET_NS / GREATER(age_ns, 1));
        take_arrivals();
        if (now.monotonic_ns >= search_ns) {
            add_children(getpid());
            for (size_t i = 0; i < VECTOR_COUNT(sampler.subjects, struct subject); i++)
                if (!VECTOR_ITEMS(sampler.subjects, struct subject)[i].has_ended)
                    add_children(VECTOR_ITEMS(sampler.subjects, struct subject)[i].pid);
            search_ns = now.monotonic_ns + LESSER(age_ns / 2, SECOND_NS / 2);
        }
        uint64_t due_ns = visit_all(now.monotonic_ns);
        due_ns = GREATER(LESSER(due_ns, search_ns), now.monotonic_ns);

        /* A costly round is paid for little by little, so that it leaves no hole. */
        uint64_t cost_ns = timing_read_ns(CLOCK_THREAD_CPUTIME_ID) - used_ns;
        used_ns += cost_ns;
        owed_ns += cost_ns * REST_FACTOR;
        pause_ns = GREATER(GREATER(owed_ns / 32, LEAST_PAUSE_NS), due_ns - now.monotonic_ns);
        /* A steady beat could meet a loop at the same place each time. */
        pause_ns = pause_ns / 2 + (uint64_t)(erand48(sampler.sampling.random) * (double)pause_ns);
        owed_ns -= LESSER(pause_ns, owed_ns);
    }
    take_arrivals();
    while (sampler.subjects.size)
        end_subject(VECTOR_ITEMS(sampler.subjects, struct subject));
    VECTOR_EACH (const struct followed_trace, trace, sampler.traces)
        free(trace->folder);
    vector_free(&sampler.traces);
    vector_free(&sampler.subjects);
    map_free(&sampler.sampling.owners);
    return NULL;
}

void host_sampler_start(void)
{
    sigset_t all;
    sigset_t former;
    sigfillset(&all);
    sem_init(&sampler.stop, 0, 0);
    pthread_sigmask(SIG_BLOCK, &all, &former);
    sampler.is_running = thread_start(&sampler.thread, sample_until_stopped, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &former, NULL);
}

void host_sampler_follow(const struct trace *trace)
{
    if (!sampler.is_running || trace->folder.owner != geteuid())
        return;
    struct folder *folder = must_have(malloc(sizeof(*folder)));
    *folder = trace->folder;
    pthread_mutex_lock(&sampler.lock);
    *VECTOR_ADD(sampler.arrivals, struct followed_trace) =
        (struct followed_trace){trace->process.id, (pid_t)trace->process.pid, folder};
    pthread_mutex_unlock(&sampler.lock);
}

void host_sampler_stop(void)
{
    if (!sampler.is_running)
        return;
    sampler.is_running = false;
    sem_post(&sampler.stop);
    struct timespec end = timespec_from_ns(clock_unix_ns() + STOP_PATIENCE_NS);
    pthread_timedjoin_np(sampler.thread, NULL, &end);
}
