/*
 * Finds the waiting that no span shows, by how much longer than usual a call took: a launch that
 * a full queue held up, and without device times a blocking copy behind earlier work.
 */
#include "tools/stream/stages.h"

/* A queue with less in it is not full. A CUDA stream takes 1,021 entries, or 340 timed ones. */
#define DEEP_ENTRIES 256
#define DEEP_SPANS 64

/* A copy itself takes less than this, and a nanosecond for each byte. */
#define COPY_NS 50000

/*
 * Where no spans tell of the queue, slow calls must first have outweighed the usual ones by this
 * many usual times. No one call counts for more, since the host has its hiccups too.
 */
#define MOST_EXCESS 512UL

#define MODEL_SLOTS 1024

/* What a function, or the launch of one graph, takes when nothing holds it up. */
struct usual_time {
    uint64_t call_ns;
    uint64_t own_ns;
};

/* What one process has asked of its devices. */
struct backlog {
    uint64_t entries;                 /* since it last waited */
    const struct host_thread *thread; /* these two are of the last entry */
    uint32_t stream;
    bool has_kernels;
    uint64_t excess; /* of the slow calls, less one for each usual call */
    uint64_t spans;
    uint64_t sampled_end_ns;
    uint64_t deep_until_ns; /* the end of work that DEEP_SPANS more have followed */
    struct vector usual;    /* by function, and then by model */
};

/* It falls at once from a slow first call, and rises slowly. */
ALWAYS_INLINE void learn(uint64_t *usual_ns, uint64_t ns)
{
    if (!*usual_ns || ns < *usual_ns / 4)
        *usual_ns = ns;
    else
        *usual_ns = *usual_ns - *usual_ns / 8 + LESSER(ns, 2 * *usual_ns) / 8;
}

ALWAYS_INLINE uint64_t time_beyond(uint64_t *usual_ns, uint64_t ns, bool may_be_full)
{
    if (may_be_full && *usual_ns && ns / 2 > *usual_ns)
        return ns - *usual_ns;
    learn(usual_ns, ns);
    return 0;
}

ALWAYS_INLINE uint64_t estimate_hold_up(struct backlog *backlog, struct usual_time *usual,
                                        uint64_t ns)
{
    uint64_t beyond_ns = time_beyond(&usual->call_ns, ns, backlog->entries > DEEP_ENTRIES);
    uint64_t excess = backlog->excess;
    backlog->excess = beyond_ns ? LESSER(excess + LESSER(beyond_ns / usual->call_ns, MOST_EXCESS),
                                         4 * MOST_EXCESS)
                                : excess - (excess > 0);
    return excess > MOST_EXCESS ? beyond_ns : 0;
}

ALWAYS_INLINE void add_entry(struct stalls *stalls, struct backlog *backlog, struct operation *call)
{
    const struct traced_process *process = call->thread->process;
    backlog->entries++;
    backlog->thread = call->thread;
    backlog->stream = call->stream;
    backlog->has_kernels |= call->function->category == CATEGORY_LAUNCH;
    /* A kernel's first launch may load it. */
    uint32_t *launched_in = VECTOR_AT(stalls->launched_in, uint32_t, call->work);
    if (UNLIKELY(*launched_in != process->number + 1) && call->kernel && backlog->entries > 1) {
        *launched_in = process->number + 1;
        return;
    }
    struct usual_time *usual = VECTOR_AT(
        backlog->usual, struct usual_time,
        call->marks & MARK_TIED_TO_MODEL ? process->function_count + call->model / 2 % MODEL_SLOTS
                                         : call->function->id);
    if (process->trace->spans) {
        /* A window does not see how much was queued before it, only until when that runs. */
        bool is_deep =
            GREATER(backlog->deep_until_ns, process->offset_ns + process->trace->earlier_work_ns) >
            call->start_ns;
        call->waiting_ns = time_beyond(&usual->call_ns, call->duration_ns, is_deep);
        call->own_waiting_ns = time_beyond(&usual->own_ns, call->own_ns, is_deep);
    } else {
        call->waiting_ns = estimate_hold_up(backlog, usual, call->duration_ns);
    }
    call->marks |= call->waiting_ns ? MARK_HELD_UP : 0;
}

/* Another thread's wait may be for other work. */
static void note_wait(struct backlog *backlog, const struct operation *call)
{
    if (call->thread == backlog->thread || call->stream == backlog->stream)
        backlog->entries = backlog->has_kernels = 0;
}

static void add_blocking_copy(struct backlog *backlog, struct operation *call)
{
    if (backlog->has_kernels && !operation_trace(call)->spans && call->marks & MARK_HAS_BYTES &&
        call->duration_ns > COPY_NS)
        call->waiting_ns =
            call->duration_ns - COPY_NS - LESSER(call->bytes, call->duration_ns - COPY_NS);
    /* A small upload may return as soon as it is staged. */
    if (call->direction == DIRECTION_D2H)
        note_wait(backlog, call);
}

ALWAYS_INLINE void sample_spans(struct backlog *backlog, const struct operation *call)
{
    if (++backlog->spans % DEEP_SPANS)
        return;
    backlog->deep_until_ns = backlog->sampled_end_ns;
    backlog->sampled_end_ns = call->spans->start_ns + call->spans->duration_ns;
}

void stalls_resolve(struct stalls *stalls, struct batch *batch)
{
    struct backlog *backlogs =
        VECTOR_OF(stalls->backlogs, struct backlog, stalls->part->traces.count);
    BATCH_EACH (call, batch) {
        const struct function_facts *function = call->function;
        if (function->role == ROLE_OTHER || !call->id)
            continue;
        struct backlog *backlog = &backlogs[call->thread->process->number];
        if (operation_is_work(call)) {
            if (function->category == CATEGORY_MEMCPY && operation_may_block(call))
                add_blocking_copy(backlog, call);
            else if (!call->waiting_ns)
                add_entry(stalls, backlog, call);
        } else if (function->role == ROLE_WAIT) {
            note_wait(backlog, call);
        } else if ((function->role == ROLE_RECORD || function->role == ROLE_FOLLOW) &&
                   !(call->marks & MARK_IS_INNER)) {
            add_entry(stalls, backlog, call);
        }
        if (call->span_count)
            sample_spans(backlog, call);
    }
}

void stalls_free(struct stalls *stalls)
{
    VECTOR_EACH (struct backlog, backlog, stalls->backlogs)
        vector_free(&backlog->usual);
    vector_free(&stalls->backlogs);
    vector_free(&stalls->launched_in);
}
