/*
 * Fills the client's buffers with records and hands them back.
 *
 * `lock` guards the list of buffers, of which only the last takes records. `delivering` is taken
 * first and held while the client reads, so that a flush also waits for the worker's delivery.
 */
/* lint: -I$CUDA/include */
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

#include "tests/gpu/simulator/cupti/parts.h"

enum { POLL_NS = 1000000 };
enum urgency { FULL_AND_FINISHED, FINISHED, ALL };

struct buffer {
    struct buffer *next;
    uint8_t *bytes;
    size_t size, used, most, count, finished;
    const struct operation *operations[]; /* one for each record; null for a call's */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, delivering = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t filled = PTHREAD_COND_INITIALIZER;
static struct buffer *buffers, *current;
static _Atomic CUpti_BuffersCallbackRequestFunc request;
static _Atomic CUpti_BuffersCallbackCompleteFunc complete;
static atomic_size_t dropped;

static struct buffer *buffer_request(void)
{
    struct buffer given = {0}, **end = &buffers;
    if (request)
        request(&given.bytes, &given.size, &given.most);
    if (!given.bytes || !given.size)
        return NULL;
    size_t room = given.size / sizeof(CUpti_ActivityExternalCorrelation); /* the smallest */
    given.most = given.most && given.most < room ? given.most : room;
    while (*end)
        end = &(*end)->next;
    *end = malloc(sizeof(given) + given.most * sizeof(struct operation *));
    **end = given;
    return *end;
}

static bool has_room(size_t size)
{
    return current && current->used + size <= current->size && current->count < current->most;
}

void buffers_add(const void *record, const struct operation *operation)
{
    size_t size = record_size(((const CUpti_Activity *)record)->kind);
    pthread_mutex_lock(&lock);
    if (!has_room(size)) {
        current = buffer_request();
        pthread_cond_signal(&filled);
    }
    if (has_room(size)) {
        memcpy(current->bytes + current->used, record, size);
        current->used += size;
        current->operations[current->count++] = operation;
    } else {
        dropped++;
    }
    pthread_mutex_unlock(&lock);
}

static bool has_ended(const struct operation *operation, uint64_t now)
{
    return !operation || (operation->end && operation->end <= now);
}

static struct buffer *buffer_take(enum urgency urgency)
{
    pthread_mutex_lock(&lock);
    uint64_t now = time_of(CLOCK_MONOTONIC);
    struct buffer **link = &buffers, *each;
    for (; (each = *link); link = &each->next) {
        while (each->finished < each->count && has_ended(each->operations[each->finished], now))
            each->finished++;
        if (urgency == ALL ||
            (each->finished == each->count && (urgency == FINISHED || each != current)))
            break;
    }
    if (each)
        *link = each->next;
    if (each == current)
        current = NULL;
    pthread_mutex_unlock(&lock);
    return each;
}

/* The start and the end lie at the same place in all records of operations. */
static void write_times(struct buffer *buffer)
{
    struct scale scale = scale_now();
    uint64_t now = time_of(CLOCK_MONOTONIC);
    CUpti_Activity *record = NULL;
    for (size_t i = 0; !cuptiActivityGetNextRecord(buffer->bytes, buffer->used, &record); i++) {
        const struct operation *operation = buffer->operations[i];
        if (operation && has_ended(operation, now)) {
            ((CUpti_ActivityMemset4 *)record)->start = scale_apply(&scale, operation->start);
            ((CUpti_ActivityMemset4 *)record)->end = scale_apply(&scale, operation->end);
        }
    }
}

static void deliver(enum urgency urgency)
{
    pthread_mutex_lock(&delivering);
    for (struct buffer *buffer; (buffer = buffer_take(urgency)); free(buffer)) {
        write_times(buffer);
        complete(NULL, 0, buffer->bytes, buffer->size, buffer->used);
    }
    pthread_mutex_unlock(&delivering);
}

static void *work(void *unused)
{
    for (;;) {
        pthread_mutex_lock(&lock);
        while (buffers == current)
            pthread_cond_wait(&filled, &lock);
        pthread_mutex_unlock(&lock);
        deliver(FULL_AND_FINISHED);
        nanosleep(&(struct timespec){0, POLL_NS}, NULL);
    }
    return NULL;
}

static void start_worker(void)
{
    pthread_t thread;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&thread, NULL, work, NULL))
        abort();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* Buffers that an earlier client gave go to the new one. */
CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc requested,
                                           CUpti_BuffersCallbackCompleteFunc completed)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    CUptiResult status = requested && completed ? calls_attach() : CUPTI_ERROR_INVALID_PARAMETER;
    if (status)
        return status;
    complete = completed;
    request = requested;
    pthread_once(&once, start_worker);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags)
{
    if (!complete)
        return CUPTI_ERROR_INVALID_OPERATION;
    deliver(flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED ? ALL : FINISHED);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *bytes, size_t used, CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + record_size((*record)->kind) : bytes;
    if (next >= bytes + used)
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = (CUpti_Activity *)next;
    return record_size((*record)->kind) ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_KIND;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count)
{
    *count = atomic_exchange(&dropped, 0);
    return CUPTI_SUCCESS;
}

/* These tune the device's own buffers, of which there are none. */
SUCCEEDS(cuptiActivitySetAttribute)
