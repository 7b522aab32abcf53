/*
 * What analyzers see: batches of operations and events in order of start, with all resolved.
 *
 * Traces that bear on one another are read together, as one *part*. Numbers are dense within a
 * part, and times count from the earliest origin among all inputs.
 */
#pragma once

#include "dump/read/annotations.h"
#include "dump/read/calls.h"
#include "tools/base/containers.h"
#include "tools/stream/marker.h"

#define NO_ORDINAL UINT32_MAX

struct function_facts {
    const char *name;
    const char *api;
    uint32_t id; /* in its trace */
    enum category category;
    enum role role;
    unsigned traits;
    uint32_t family;    /* from 0 in its process, and the same for a runtime and its driver, which
                           share their devices */
    const char *symbol; /* `name` itself, unless that is demangled */
};

struct traced_process {
    const struct trace *trace;
    uint32_t number;
    uint32_t rank; /* a number for each rank of the part, or NO_ORDINAL for a helper of a job */
    uint64_t offset_ns;
    uint64_t end_ns;
    struct function_facts *functions; /* by id; one that the trace does not list is 0 */
    size_t function_count;
    size_t family_count;

    /*
     * NEEDS_LOOP: both are starts of steps, on the host. Without a steady state, 0 and `end_ns`. A
     * narrowed trace has none, and these are its window.
     */
    uint64_t steady_start_ns;
    uint64_t steady_end_ns;
    uint64_t steady_steps; /* an estimate, or 0 */
    struct loop loop;      /* it has no marker if steps are marked, or none were found */
};

struct host_thread {
    const struct traced_process *process;
    uint32_t tid;
    uint32_t number;
};

enum operation_mark {
    MARK_HAS_BYTES = 1,
    MARK_HAS_INNER = 1 << FIELD_NESTED, /* calls were made inside it */
    MARK_IS_INNER = 1 << FIELD_DEPTH,   /* it was made inside another call, which may have no row */
    MARK_HELD_UP = 8,                   /* its `waiting_ns` was for room in a full queue */
    MARK_COUNTS = 16,                   /* it is the one call that counts for its `work` */
    MARK_REPEATS = 32, /* a call around it does, as when a runtime hands a launch to its driver */
    MARK_COPIES = 64,  /* it counts, and its `bytes` were copied */
    MARK_TIED_TO_MODEL = 128, /* its `model` is the runtime's, such as a graph, and not a scope */
};

/* One call. Ids are those of its trace, and 0 stands for none. */
struct operation {
    const struct host_thread *thread;
    const struct function_facts *function;
    const uint64_t *record; /* for its other fields; without NEEDS_RECORDS, empty if it has none */
    struct device_span *spans; /* NEEDS_SPANS */
    uint64_t id;               /* among its part's rows; 0 if only its spans are left */
    uint64_t start_ns;
    uint64_t duration_ns;   /* without `own_inside_ns` */
    uint64_t own_inside_ns; /* what acceltap spent on device times between its start and its end, */
    uint64_t own_ns;        /* and with what it spent just before and after */
    uint64_t bytes;
    uint64_t device_ns; /* the sum of its spans */
    uint32_t span_count;
    uint32_t stack;
    uint32_t shape; /* equal for launches with the same grid and block */
    uint32_t kernel;
    uint32_t list;   /* that it executes, if its contents are known: see replays.h */
    uint32_t device; /* the runtime's ordinal, or NO_ORDINAL */
    uint32_t stream; /* the same */
    uint16_t flags;  /* enum call_flag */
    uint8_t marks;
    uint8_t direction;

    /* NEEDS_SCOPES */
    uint32_t lane;  /* the `number` of its thread, or of the thread that this one works for */
    uint32_t range; /* the innermost that it is in: its label plus one */
    uint32_t model; /* 2 * (its string + 1), plus 1 in the scope that loads it */

    /* NEEDS_NESTING */
    uint16_t depth; /* as it was recorded */
    uint16_t level; /* the calls around it that have come before it in the stream */
    uint32_t work;  /* in the part's names of kernels and copies, from 1 */

    /* NEEDS_WAITS: how long earlier work held it up, though it is no wait. See waits.c and
     * stalls.c. */
    uint32_t waited_for;     /* as `work`; 0 without device times */
    uint64_t waiting_ns;     /* of `duration_ns`, and never also of a call around or inside it */
    uint64_t own_waiting_ns; /* of `own_ns` */
};

ALWAYS_INLINE const struct trace *operation_trace(const struct operation *operation)
{
    return operation->thread->process->trace;
}

/* A call that never returned lasts as long as its process. */
ALWAYS_INLINE uint64_t operation_end_ns(const struct operation *operation)
{
    return UNLIKELY(flags_say_running(operation->flags))
               ? operation->thread->process->end_ns
               : operation->start_ns + operation->duration_ns + operation->own_inside_ns;
}

/* From the first start among its spans to the last end. It must have one. */
ALWAYS_INLINE struct device_span operation_extent(const struct operation *operation)
{
    struct device_span whole = operation->spans[0];
    uint64_t end_ns = whole.start_ns + whole.duration_ns;
    for (uint32_t i = 1; i < operation->span_count; i++) {
        whole.start_ns = LESSER(whole.start_ns, operation->spans[i].start_ns);
        end_ns = GREATER(end_ns, operation->spans[i].start_ns + operation->spans[i].duration_ns);
    }
    whole.duration_ns = end_ns - whole.start_ns;
    return whole;
}

/* Whether a pair of events measured the span, and added to it. */
ALWAYS_INLINE bool operation_has_events(const struct operation *operation)
{
    return operation->span_count && operation->function->traits & TRAIT_TIMED_BY_EVENTS &&
           !operation->spans->is_traced;
}

/* For a copy: whether it may return only when it is done. Old traces do not tell. */
ALWAYS_INLINE bool operation_may_block(const struct operation *operation)
{
    return operation->flags & (FLAG_BLOCKS | FLAG_PAGEABLE) ||
           (operation->function->traits & TRAIT_BLOCKS && operation->direction != DIRECTION_D2D) ||
           (operation->direction == DIRECTION_D2H &&
            !operation_trace(operation)->process.has_facts);
}

/* Without the calls inside it. */
ALWAYS_INLINE uint64_t operation_self_ns(const struct operation *operation)
{
    if (!(operation->marks & MARK_HAS_INNER))
        return operation->duration_ns;
    uint64_t nested_ns = clock_to_ns(operation_trace(operation)->scale,
                                     record_get(operation->record, FIELD_NESTED, 0));
    return operation->duration_ns - LESSER(nested_ns, operation->duration_ns);
}

/* Whether it is the one call that counts for a kernel, a copy or a fill. */
ALWAYS_INLINE bool operation_is_work(const struct operation *operation)
{
    return operation->marks & MARK_COUNTS && operation->function->category != CATEGORY_MEMORY;
}

/* Whether a scope has so little of the work of its time that the rest may be its own too. */
static inline bool scope_may_lack_work(uint64_t own, uint64_t of_other_threads)
{
    return of_other_threads && own <= of_other_threads / 4;
}

/* What some calls come to. */
struct effort {
    uint64_t calls;
    uint64_t bytes; /* that were copied */
    uint64_t spans;
    uint64_t device_ns;
};

ALWAYS_INLINE struct effort operation_effort(const struct operation *operation)
{
    return (struct effort){operation->id != 0,
                           operation->bytes & -(uint64_t)((operation->marks & MARK_COPIES) != 0),
                           operation->span_count, operation->device_ns};
}

ALWAYS_INLINE void effort_add(struct effort *sum, struct effort more)
{
    *sum = (struct effort){sum->calls + more.calls, sum->bytes + more.bytes,
                           sum->spans + more.spans, sum->device_ns + more.device_ns};
}

static inline struct effort effort_since(struct effort now, struct effort before)
{
    return (struct effort){now.calls - before.calls, now.bytes - before.bytes,
                           now.spans - before.spans, now.device_ns - before.device_ns};
}

/* A call is inside a range or a model if it starts in it, on the thread that began it or in that
 * thread's lane. */
enum scope_change { SCOPE_UNCHANGED, SCOPE_OPENS, SCOPE_CLOSES };

/* An annotation at its start; a range or a model also at its end. Each that opens also closes. */
struct scope_event {
    struct annotation annotation;
    const struct host_thread *thread;
    enum scope_change change;
    uint32_t position; /* the batch's operations before it */
    uint32_t range;    /* its thread's own innermost ones after it, as an operation has them */
    uint32_t model;
};

struct batch {
    struct operation *operations;
    size_t count;
    struct vector words; /* of their records */
    /*
     * struct device_span: theirs, in their order. With NEEDS_NESTING, `name` is as an operation's
     * `work`, and the delay counts from the call that counts for it. With NEEDS_WAITS, `device` is
     * in the part's devices, from 1.
     */
    struct vector spans;
    struct vector events; /* struct scope_event; NEEDS_SCOPES */
    bool is_last;

    /*
     * NEEDS_OUTER_CALLS: pointers to the calls as the program made them. One with a role stands for
     * all those beneath it, comes after the last of them, and has what only they told. Its work
     * is its operation_extent(). FLAG_BLOCKS and FLAG_PAGEABLE are complete.
     */
    struct vector outer_calls;
    struct vector joined; /* where such calls lie */
};

/* Goes through both in order, for as long as they return true. Returns whether all did. */
ALWAYS_INLINE bool batch_each(const struct batch *batch, void *state,
                              bool (*see_operation)(void *state, const struct operation *operation),
                              bool (*see_event)(void *state, const struct scope_event *event))
{
    const struct scope_event *events = VECTOR_ITEMS(batch->events, struct scope_event);
    size_t event_count = VECTOR_COUNT(batch->events, struct scope_event);
    for (size_t next = 0, i = 0;; next++) {
        for (size_t end = next < event_count ? events[next].position : batch->count; i < end; i++)
            if (!see_operation(state, &batch->operations[i]))
                return false;
        if (next == event_count)
            return true;
        if (!see_event(state, &events[next]))
            return false;
    }
}

#define BATCH_EACH(each, batch)                                                                    \
    for (struct operation *each = (batch)->operations, *end_ = each + (batch)->count; each < end_; \
         each++)
