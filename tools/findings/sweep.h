/* Tells the rules of each call that the program made, and keeps what they all need to know. */
#pragma once

#include "dump/read/totals.h"
#include "tools/replay/replay.h"
#include "tools/sample/host_samples.h"
#include "tools/stream/analysis.h"

#define NEVER UINT64_MAX
#define RECURRENCE_BITS 7
#define DEVICE_SLOTS 16

enum rule_number {
    SMALL_COPIES,
    ALLOCATION_CHURN,
    SYNC_PER_LAUNCH,
    READ_BACK,
    REPEATED_BUILD,
    PAGEABLE_COPY,
    POLLING,
    THROTTLING,
    FAILED_CALLS,
    LEAK,
    START_UP,
    LAUNCH_BOUND,
    DEVICE_IDLE,
    RULE_COUNT
};

/* A rule has a scenario for each. A process without a steady state has only the first. */
enum phase { IN_STEADY_STATE, OUTSIDE_STEADY_STATE, PHASES };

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
    uint32_t during; /* as `range`, for the time before the call */
};

/* A call that has a role. */
struct event {
    struct sweep *sweep;
    struct process_state *process;
    struct lane_state *lane;
    const struct operation *call;
    enum role role;
    enum phase phase;
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t gap_start_ns; /* the end of the work or wait that it had to follow */
    uint64_t gap_ns;       /* since then, less builds and what fixes have removed */
    bool has_long_gap;     /* in which the host did more than to prepare this call */
    bool gap_recurs;
    bool follows_others;  /* its lane may have been waiting for another */
    bool polls;           /* it is a query that stands for a wait */
    bool is_first_launch; /* of its kernel on its device */
    bool blocks;
    bool is_in_vain; /* a wait for what the lane had just waited for */
    bool ends_halt;  /* it is the first work after the lane's `halt`, other than a read */
};

/* What a lane did to wait for its launches, until it gave the device new work. */
struct halt {
    uint64_t launches; /* that it waited for, leaving their streams empty */
    uint64_t blocked_ns;
    uint64_t reads; /* copies to the host */
    uint64_t read_bytes;
    bool is_inferred; /* no call shows it */
    bool is_hidden;   /* it waited for the sake of an upload or a free */
    struct spot place;
    struct period time; /* of its first wait */
};

/* The time since a lane last gave a device work or waited for one. */
struct lull {
    uint64_t since_ns;
    uint64_t works; /* these two are the process's sums at that time */
    uint64_t build_ns;
    bool follows_launch;
    uint64_t removed_ns; /* by any rule */
    uint64_t calls_ns;
    uint64_t longest_ns;
    const char *longest; /* function */
    uint64_t range_ns;   /* in the range that fills most of it */
    uint32_t range;
};

struct lane_state {
    uint64_t window;
    uint64_t last_end_ns;
    uint64_t works;
    bool has_launched;
    uint32_t device_slot; /* of its last launch, in its process's `driven_ns`, */
    uint32_t device;      /* and in the part, if that has a span; or 0 */
    struct lull lull;
    struct queries {
        uint64_t restless; /* in a row, up to the call in hand */
        uint64_t repeats;  /* of the same question */
        uint64_t subject;
        bool was_in_vain;
    } queries;
    uint32_t last_kernel;
    bool has_uploaded;  /* as its last work */
    bool keeps_halting; /* it has launched nothing since a hidden wait */
    struct spot last_read;
    struct halt halt;
    struct last_wait {
        uint64_t stream, device, asked;
    } last_wait;
    void *of_rule[RULE_COUNT];
};

struct process_state {
    const struct traced_process *traced;
    const struct trace *trace;
    bool has_cpu_device;
    uint64_t steady_start_ns;
    uint64_t steady_end_ns; /* with the last step */
    uint64_t window;        /* a number that changes when recording has been off */
    uint64_t window_end_ns;
    uint64_t works;
    uint64_t launches;
    uint64_t asked;      /* calls that may have put something in a stream */
    bool is_timed;       /* its last launch has a device time */
    struct map launched; /* bits, by device and name */
    struct last_launch {
        uint64_t end_ns; /* or NEVER after a read */
        uint32_t lane, device, stream;
    } last_launch;

    uint64_t active_ns;               /* when any lane last gave work or waited, or NEVER */
    uint64_t driven_ns[DEVICE_SLOTS]; /* the same by device, for lanes that launch */
    uint64_t build_ns;
    struct recurrence {
        uint64_t works; /* at the last long gap */
        uint64_t distance;
    } recurrences[1 << RECURRENCE_BITS];
    uint64_t irregular_gaps;

    uint64_t removed_ns[RULE_COUNT][PHASES];
    struct sighting *sightings;
    struct host_samples samples;
    struct set votes; /* of those, with sightings as their keys */
    void *of_rule[RULE_COUNT];
    struct replay replay;
};

struct sighting_book {
    struct set sightings;
    size_t counts[RULE_COUNT];
};

struct sweep {
    struct process_state *processes;
    struct vector lanes; /* pointers, or null */
    size_t lane_count;
    struct vector device_ends_ns; /* by the part's devices: when all timed work is done */
    struct sighting_book book;
    uint64_t replay_error_ns;
    uint32_t listeners[ROLE_FAILURE + 1]; /* for each role, a mask of rules */
};

ALWAYS_INLINE struct spot spot_of(const struct operation *call)
{
    return (struct spot){call->function->name, call->stack, call->range, call->kernel, 0, 0};
}

ALWAYS_INLINE enum phase phase_at(const struct process_state *process, uint64_t time_ns)
{
    return time_ns < process->steady_start_ns || time_ns > process->steady_end_ns
               ? OUTSIDE_STEADY_STATE
               : IN_STEADY_STATE;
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
    return event->call->duration_ns;
}

ALWAYS_INLINE bool event_ends_lull(const struct event *event)
{
    return 1U << event->role & ROLES_OF_WORK || (event->role == ROLE_WAIT && !event->is_in_vain) ||
           event->polls;
}

/* Graphs hold fills and copies within a device too, but no graph or model. */
ALWAYS_INLINE bool event_fits_a_graph(const struct event *event)
{
    const struct operation *call = event->call;
    if (event->blocks || call->flags & FLAG_EXECUTES)
        return false;
    return event->role == ROLE_LAUNCH || call->direction == DIRECTION_D2D ||
           call->function->category == CATEGORY_MEMSET;
}

ALWAYS_INLINE void lull_add_call(struct lull *lull, const struct operation *call)
{
    lull->calls_ns += call->duration_ns;
    if (call->duration_ns > lull->longest_ns) {
        lull->longest_ns = call->duration_ns;
        lull->longest = call->function->name;
    }
}

static inline uint64_t less_or_zero(uint64_t value, uint64_t less)
{
    return value - LESSER(less, value);
}

static inline uint64_t share_of(uint64_t value, uint64_t part, uint64_t whole)
{
    return part >= whole ? value : (uint64_t)((uint128)value * part / whole);
}

/* An analyzer's steps. The last leaves the sightings in the sweep's book, with their savings. */
void sweep_start(const struct task *task);
bool sweep_see(const struct task *task, const struct batch *batch);
void sweep_end(const struct task *task);

/* Their parts. */
void *state_new(size_t size); /* null for size 0 */
void lanes_end(struct sweep *sweep);
bool halt_infer_wait(struct process_state *process, const struct operation *copy,
                     struct operation *wait);
void halt_judge(struct event *event);
void halt_update(const struct event *event, uint64_t drained);
void lull_judge(struct event *event);
void lull_update(const struct event *event);
void lull_see_scope(struct sweep *sweep, const struct scope_event *event);
