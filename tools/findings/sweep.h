/* Tells the rules of each call that the program made, and keeps what they all need to know. */
#pragma once

#include "dump/read/totals.h"
#include "tools/stream/analysis.h"

#define RULE_COUNT 11
#define PENDING_STREAMS 16
#define NEVER UINT64_MAX

/* A call that failed has this role, whatever its function. */
#define ROLE_FAILURE ROLE_COUNT
#define ROLE(name) (1U << ROLE_##name)
#define ROLES_OF_WORK (ROLE(LAUNCH) | ROLE(COPY) | ROLE(OTHER_WORK))

/* Where a call was made, by the ids of its trace. */
struct spot {
    const char *function;
    uint32_t stack;
    uint32_t range;  /* the innermost one's label plus one, or 0 */
    uint32_t kernel; /* or 0 */
    uint32_t after;  /* the kernel that it waits for, or 0 */
};

/* A call that has a role. */
struct event {
    struct sweep *sweep;
    struct process_state *process;
    struct thread_state *thread;
    const struct operation *call;
    enum role role;
    enum direction direction;
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t bytes;
    uint32_t device; /* NO_ORDINAL if it has none */
    uint32_t stream; /* the same */
    bool has_span;
    bool blocks;     /* a wait, or a copy that was one */
    bool is_in_vain; /* a wait for what the thread had just waited for */
    uint64_t span_start_ns;
    uint64_t span_ns;
    uint64_t hidden_ns; /* of the call, behind long work that was queued before it */
};

/* A thread's calls from a launch to the end of the next wait. */
struct stretch {
    uint64_t launches;
    uint64_t timed; /* of those */
    uint64_t start_ns;
    uint64_t busy_ns;     /* the sum of its spans */
    struct claim *claims; /* those that wait for its end */
};

struct thread_state {
    uint32_t serial;
    uint64_t window;
    struct stretch stretch;
    uint64_t last_end_ns;
    uint64_t setup_ns;  /* in calls without a role since its last other call */
    bool has_just_read; /* its last work was a copy to the host */
    struct last_wait {
        uint64_t stream, device, asked;
    } last_wait;
    void *of_rule[RULE_COUNT];
};

struct process_state {
    const struct trace *trace;
    uint64_t offset_ns; /* of its origin */
    bool has_cpu_device;
    uint64_t window; /* a number that changes when recording has been off */
    uint64_t window_end_ns;
    uint64_t works;
    uint64_t launches;
    uint64_t asked;            /* calls that may have put something in a stream */
    uint64_t other_ns;         /* in calls without a role, */
    uint64_t longest_other_ns; /* of which this is the longest since the last work */
    const char *longest_other;
    uint64_t claimed_ns; /* by all rules */
    struct pending_launches {
        uint64_t stream, device, launches;
    } pending[PENDING_STREAMS]; /* launches that nobody has waited for */
    size_t pending_count;
    bool has_untimed;      /* among those */
    uint64_t spans_end_ns; /* when all timed work is done */
    struct cover {
        uint64_t from_ns, to_ns, device;
    } cover; /* the latest long work, of any thread and stream */
    uint32_t
        device; /* in the part, that of the last of it, which other processes may share; or 0 */
    struct claim *claims;
    void *of_rule[RULE_COUNT];
};

struct claim_book {
    struct set claims;
    size_t counts[RULE_COUNT];
};

struct sweep {
    struct process_state *processes;
    struct vector threads; /* pointers, or null */
    size_t thread_count;
    struct vector device_ends_ns; /* by the part's devices: when all timed work is done */
    struct claim_book book;
    uint32_t listeners[ROLE_FAILURE + 1]; /* for each role, a mask of rules */
};

ALWAYS_INLINE struct spot spot_of(const struct operation *call)
{
    return (struct spot){call->function->name, call->stack, call->range, call->kernel, 0};
}

/* Tells a process's kernels apart, and its functions that name none. */
static inline uint64_t event_name_number(const struct event *event)
{
    return event->call->kernel ? (uint64_t)FUNCTION_LIMIT + event->call->kernel
                               : event->call->function->id;
}

static inline int64_t event_status(const struct event *event)
{
    return zigzag_decode(record_get(event->call->record, FIELD_STATUS, 0));
}

static inline uint64_t event_ns(const struct event *event)
{
    return event->end_ns - event->start_ns;
}

static inline uint64_t less_or_zero(uint64_t value, uint64_t less)
{
    return value - LESSER(less, value);
}

static inline uint64_t share_of(uint64_t value, uint64_t part, uint64_t whole)
{
    return part >= whole ? value : (uint64_t)((uint128)value * part / whole);
}

/* The part of a saving in this call that long work on the device does not hide. */
static inline uint64_t event_exposed(const struct event *event, uint64_t ns)
{
    return share_of(ns, event_ns(event) - event->hidden_ns, event_ns(event));
}

/* An analyzer's steps. The last leaves the claims in the sweep's book. */
void sweep_start(const struct task *task);
bool sweep_see(const struct task *task, const struct batch *batch);
void sweep_end(const struct task *task);

/* Their parts. */
void *state_new(size_t size); /* null for size 0 */
void threads_end(struct sweep *sweep);
void pending_judge(struct event *event);
void pending_update(const struct event *event);
void stretch_end(struct thread_state *thread, uint64_t end_ns, uint64_t waited_ns);
