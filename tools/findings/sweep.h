/* One pass over the calls, which tells the rules of each and keeps what they all need to know. */
#pragma once

#include "dump/base/map.h"
#include "dump/read/totals.h"
#include "tools/base/set.h"
#include "tools/findings/roles.h"
#include "tools/stream/busy.h"
#include "tools/stream/ranks_parts.h"

#define RULE_COUNT 11
#define PENDING_STREAMS 16
#define RECENT_CLAIM_BITS 10
#define NEVER UINT64_MAX

struct spot {
    uint64_t stack;
    const char *range;  /* the innermost, or null */
    const char *kernel; /* or null */
    const char *function;
    const char *after; /* the kernel that it waits for, or null */
};

/* A call of the program, joined with what the runtime handed on to its driver. */
struct event {
    struct sweep *sweep;
    struct process_state *process;
    struct thread_state *thread;
    const struct traits *traits;
    enum role role;
    enum direction direction;
    struct spot place;
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t bytes;
    uint64_t device; /* NOT_KNOWN if it has none */
    uint64_t stream; /* the same */
    uint64_t shape;  /* equal for launches with the same grid and block */
    int64_t status;
    uint64_t allocated;     /* on its device after it, or NOT_KNOWN */
    uint64_t fingerprint;   /* of a build, or NOT_KNOWN */
    struct device_use *use; /* if it has a span and a device */
    bool has_span;
    bool blocks;     /* a wait, or a copy that seems to have been one */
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
    uint64_t serial;
    uint64_t window;
    struct stretch stretch;
    uint64_t last_end_ns;
    const struct scope *range; /* the innermost at its present row */
    uint64_t setup_ns;         /* in calls without a role since its last other call */
    bool has_just_read;        /* its last work was a copy to the host */
    struct last_wait {
        uint64_t stream, device, asked;
    } last_wait;
    struct event outer; /* the last call that can hand its work on, */
    uint64_t outer_depth;
    int64_t outer_nested; /* and its ticks in calls yet to come, while it is held for them */
    void *of_rule[RULE_COUNT];
};

struct process_state {
    const struct trace *trace;
    uint64_t offset_ns; /* of its origin */
    struct traits *traits;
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
    } cover;                /* the latest long work, of any thread and stream */
    struct device_use *use; /* the device of the last of it, which other processes may share */
    struct claim *claims;
    void *of_rule[RULE_COUNT];
};

struct sweep {
    struct rank_parts parts;
    struct process_state *processes; /* one for each of their traces */
    struct map threads;
    uint64_t thread_serial;
    struct devices_busy devices;
    struct set claims;
    size_t claim_counts[RULE_COUNT];
    size_t misses; /* of `recent`, once there is no room */
    struct claim *recent[1 << RECENT_CLAIM_BITS];
    uint32_t listeners[ROLE_FAILURE + 1]; /* for each role, a mask of rules */
};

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

/* Leaves the rules' claims in `sweep`. Call sweep_free() in any case. */
int sweep_run(struct sweep *sweep, const struct inputs *inputs);
void sweep_free(struct sweep *sweep);

/* Parts of sweep_run(). The first returns an error in reading. */
int events_read(struct sweep *sweep, const struct rank_part *part, uint64_t origin_unix_ns);
void event_tell(struct event *event);
void *state_new(size_t size); /* null for size 0 */
struct thread_state *thread_of(struct sweep *sweep, struct process_state *process, uint64_t tid);
void thread_release(struct thread_state *thread); /* tells of the call that it holds, if any */
void threads_end(struct sweep *sweep);
void pending_judge(struct event *event);
void pending_update(const struct event *event);
void stretch_end(struct thread_state *thread, uint64_t end_ns, uint64_t waited_ns);
