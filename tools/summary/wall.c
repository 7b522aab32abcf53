/* Shares out the wall time of one rank, or of all processes that have none, among their calls. */
#include "tools/summary/wall.h"

#include "tools/ranks/ranks.h"

#define WORK_CATEGORIES                                                                            \
    (1U << CATEGORY_LAUNCH | 1U << CATEGORY_MEMCPY | 1U << CATEGORY_MEMSET |                       \
     1U << CATEGORY_COLLECTIVE)

/* A lane with no more than this part of the busiest one's work gives way to the others. */
#define MINOR_LANE 8

/* In copies, so that a thread that only copies does not seem to drive the device. */
#define LAUNCH_WEIGHT 1024

/* The call that has the time from `from_ns` on, unless it has to give way. */
struct covering_call {
    const struct host_thread *thread;
    enum category category;
    bool is_minor;
    bool is_held_up; /* by a full queue */
    uint64_t from_ns;
    uint64_t to_ns;
    uint64_t own_ns;
    uint64_t waits_from_ns;
    uint64_t waits_to_ns;
};

/* Calls come in order of start. Zeroed is empty. */
struct coverage {
    bool has_launch;
    uint64_t first_launch_ns;
    uint64_t parts_ns[2][CATEGORY_COUNT]; /* before and after that */
    uint64_t own_ns[2];
    uint64_t owed_ns; /* our time beside the calls, which is still to be taken from their gaps */
    uint64_t own_waiting_ns;
    uint64_t full_queue_ns;
    struct covering_call call;
};

struct wall_state {
    struct vector ranks;     /* struct coverage */
    struct vector lane_work; /* kernels, copies and fills */
    struct vector most_work; /* of any lane, by process */
};

/* Gives out the covering call's time up to then. */
static void settle(struct coverage *wall, uint64_t until_ns)
{
    struct covering_call *call = &wall->call;
    uint64_t to_ns = GREATER(LESSER(until_ns, call->to_ns), call->from_ns);
    uint64_t waits_to_ns = LESSER(call->waits_to_ns, to_ns);
    uint64_t waiting_ns =
        waits_to_ns - LESSER(GREATER(call->waits_from_ns, call->from_ns), waits_to_ns);
    uint64_t own_ns = LESSER(call->own_ns, to_ns - call->from_ns - waiting_ns);
    wall->parts_ns[wall->has_launch][CATEGORY_SYNC] += waiting_ns;
    wall->parts_ns[wall->has_launch][call->category] += to_ns - call->from_ns - waiting_ns - own_ns;
    wall->own_ns[wall->has_launch] += own_ns;
    wall->full_queue_ns += call->is_held_up ? waiting_ns : 0;
    call->own_ns -= own_ns;
    call->from_ns = to_ns;
}

ALWAYS_INLINE void pass_gap(struct coverage *wall, uint64_t until_ns)
{
    uint64_t own_ns = LESSER(wall->owed_ns, until_ns - LESSER(wall->call.to_ns, until_ns));
    wall->own_ns[wall->has_launch] += own_ns;
    wall->owed_ns -= own_ns;
}

ALWAYS_INLINE void cover(struct coverage *wall, struct covering_call call, uint64_t beside_ns)
{
    if (UNLIKELY(wall->call.is_minor) && !call.is_minor && call.thread != wall->call.thread)
        wall->call.to_ns = GREATER(LESSER(wall->call.to_ns, call.from_ns), wall->call.from_ns);
    bool is_first_launch = call.category == CATEGORY_LAUNCH && !wall->has_launch;
    bool covers = call.to_ns > wall->call.to_ns;
    if (covers && (wall->owed_ns += beside_ns))
        pass_gap(wall, call.from_ns);
    if (UNLIKELY(is_first_launch)) {
        settle(wall, call.from_ns);
        wall->has_launch = true;
        wall->first_launch_ns = call.from_ns;
    }
    if (!covers)
        return;
    if (wall->call.own_ns | wall->call.waits_to_ns)
        settle(wall, UINT64_MAX);
    else
        wall->parts_ns[wall->has_launch][wall->call.category] +=
            wall->call.to_ns - wall->call.from_ns;
    call.from_ns = GREATER(call.from_ns, wall->call.to_ns);
    wall->call = call;
}

static bool see(const struct task *task, const struct batch *batch)
{
    struct wall_state *state = task->state;
    struct recorded_clock clock = {.recorded = &task->analysis->recorded};
    unsigned traits = task->analysis->is_job ? TRAIT_AWAITS_RANKS : 0;
    struct coverage *walls = VECTOR_OF(state->ranks, struct coverage, task->part->rank_count);
    uint64_t *most_work = VECTOR_OF(state->most_work, uint64_t, task->part->traces.count);
    BATCH_EACH (call, batch) {
        const struct traced_process *process = call->thread->process;
        const struct function_facts *function = call->function;
        enum category category = ranks_category_of(function->category, function->traits & traits);
        uint64_t *work = VECTOR_AT(state->lane_work, uint64_t, call->lane);
        uint64_t *most = &most_work[process->number];
        *work += category == CATEGORY_LAUNCH ? LAUNCH_WEIGHT : WORK_CATEGORIES >> category & 1;
        *most = GREATER(*most, *work);
        if (UNLIKELY(process->rank == NO_ORDINAL) ||
            (*most && !*work && category != CATEGORY_BUILD))
            continue;
        struct coverage *wall = &walls[process->rank];
        uint64_t start_ns = recorded_until(&clock, call->start_ns);
        cover(wall,
              (struct covering_call){call->thread, category, *work * MINOR_LANE <= *most, false,
                                     start_ns, recorded_until(&clock, operation_end_ns(call)),
                                     .own_ns = call->own_inside_ns},
              call->own_ns - call->own_inside_ns);
        if (!(call->waiting_ns | call->own_waiting_ns) || call->thread != wall->call.thread)
            continue;
        wall->own_waiting_ns += call->own_waiting_ns;
        if (call->waiting_ns) {
            settle(wall, start_ns);
            wall->call.is_held_up = call->marks & MARK_HELD_UP;
            wall->call.waits_from_ns = start_ns;
            wall->call.waits_to_ns = recorded_until(&clock, call->start_ns + call->waiting_ns);
        }
    }
    return true;
}

static void merge(const struct task *task, void *whole)
{
    struct wall_state *state = task->state;
    struct wall_result *result = whole;
    for (size_t rank = 0; rank < task->part->rank_count; rank++) {
        struct coverage *wall = VECTOR_ADD(result->ranks, struct coverage);
        *wall = *VECTOR_AT(state->ranks, struct coverage, rank);
        settle(wall, UINT64_MAX);
        pass_gap(wall, task->analysis->recorded.total_ns);
        /* Where a full queue held up one of our events, it would have held up the launch. */
        uint64_t held_ns = LESSER(wall->own_waiting_ns, wall->own_ns[wall->has_launch]);
        wall->own_ns[wall->has_launch] -= held_ns;
        wall->parts_ns[wall->has_launch][CATEGORY_SYNC] += held_ns;
        wall->full_queue_ns += held_ns;
    }
    vector_free(&state->ranks);
    vector_free(&state->lane_work);
    vector_free(&state->most_work);
}

/* For a rank that never launches, all is after the others' first launch. */
static void finish(const struct analysis *analysis, void *whole)
{
    struct wall_result *result = whole;
    struct wall_time *mean = &result->mean;
    size_t count = GREATER(VECTOR_COUNT(result->ranks, struct coverage), 1);
    mean->ranks = analysis->is_job ? count : 0;
    VECTOR_EACH (struct coverage, wall, result->ranks)
        mean->has_launch |= wall->has_launch;
    VECTOR_EACH (struct coverage, wall, result->ranks) {
        uint64_t *early = wall->has_launch == mean->has_launch ? mean->before_ns : mean->after_ns;
        mean->first_launch_ns += wall->first_launch_ns;
        mean->own_ns += wall->own_ns[wall->has_launch];
        mean->full_queue_ns += wall->full_queue_ns;
        for (size_t i = 0; i < CATEGORY_COUNT; i++) {
            early[i] += wall->parts_ns[false][i];
            mean->after_ns[i] += wall->parts_ns[true][i];
        }
    }
    mean->first_launch_ns /= count;
    mean->own_ns /= count;
    mean->full_queue_ns /= count;
    for (size_t i = 0; i < CATEGORY_COUNT; i++) {
        mean->before_ns[i] /= count;
        mean->after_ns[i] /= count;
    }
    vector_free(&result->ranks);
}

const struct analyzer wall_analyzer = {NEEDS_WAITS | NEEDS_SCOPES,
                                       GROUP_RANKS,
                                       sizeof(struct wall_state),
                                       sizeof(struct wall_result),
                                       .see = see,
                                       .merge = merge,
                                       .finish = finish};
