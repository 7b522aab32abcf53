/* Shares out the wall time of one rank, or of all processes that have none, among their calls. */
#include "tools/summary/wall.h"

#include "tools/ranks/ranks.h"

/* Calls come in order of start. Zeroed is empty. */
struct coverage {
    bool has_launch;
    uint64_t first_launch_ns;
    uint64_t parts_ns[2][CATEGORY_COUNT]; /* before and after that */
    uint64_t covered_ns;                  /* all before this instant has been given to some part */
    enum category covering; /* the last part, which has had the time from `covering_from_ns` on */
    uint64_t covering_from_ns;
    uint64_t covering_thread;
};

ALWAYS_INLINE void coverage_add(struct coverage *wall, enum category category, uint64_t thread,
                                uint64_t start_ns, uint64_t end_ns)
{
    if (UNLIKELY(category == CATEGORY_LAUNCH && !wall->has_launch)) {
        /* The call that covers this instant lies on both sides of it. */
        uint64_t beyond = wall->covered_ns - LESSER(start_ns, wall->covered_ns);
        wall->parts_ns[false][wall->covering] -= beyond;
        wall->parts_ns[true][wall->covering] += beyond;
        wall->covering_from_ns = GREATER(wall->covering_from_ns, start_ns);
        wall->has_launch = true;
        wall->first_launch_ns = start_ns;
    }
    if (end_ns <= wall->covered_ns)
        return;
    wall->covering_from_ns = GREATER(start_ns, wall->covered_ns);
    wall->parts_ns[wall->has_launch][category] += end_ns - wall->covering_from_ns;
    wall->covered_ns = end_ns;
    wall->covering = category;
    wall->covering_thread = thread;
}

/* Moves a stretch of the thread's last call to CATEGORY_SYNC. */
static inline void coverage_note_waiting(struct coverage *wall, uint64_t thread, uint64_t from_ns,
                                         uint64_t to_ns)
{
    from_ns = GREATER(from_ns, wall->covering_from_ns);
    to_ns = LESSER(to_ns, wall->covered_ns);
    if (thread != wall->covering_thread || to_ns <= from_ns)
        return;
    uint64_t *parts = wall->parts_ns[wall->has_launch];
    parts[wall->covering] -= to_ns - from_ns;
    parts[CATEGORY_SYNC] += to_ns - from_ns;
    wall->covering_from_ns = to_ns;
}

static bool see(const struct task *task, const struct batch *batch)
{
    struct recorded_clock clock = {.recorded = &task->analysis->recorded};
    unsigned traits = task->analysis->is_job ? TRAIT_AWAITS_RANKS : 0;
    BATCH_EACH (call, batch) {
        uint32_t rank = call->thread->process->rank;
        if (UNLIKELY(rank == NO_ORDINAL))
            continue;
        struct coverage *wall = VECTOR_AT(*(struct vector *)task->state, struct coverage, rank);
        uint64_t start_ns = recorded_until(&clock, call->start_ns);
        coverage_add(
            wall, ranks_category_of(call->function->category, call->function->traits & traits),
            call->thread->number, start_ns, recorded_until(&clock, operation_end_ns(call)));
        if (call->waiting_ns)
            coverage_note_waiting(wall, call->thread->number, start_ns,
                                  recorded_until(&clock, call->start_ns + call->waiting_ns));
    }
    return true;
}

static void merge(const struct task *task, void *whole)
{
    struct wall_result *result = whole;
    for (size_t rank = 0; rank < task->part->rank_count; rank++)
        *VECTOR_ADD(result->ranks, struct coverage) =
            *VECTOR_AT(*(struct vector *)task->state, struct coverage, rank);
    vector_free(task->state);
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
        for (size_t i = 0; i < CATEGORY_COUNT; i++) {
            early[i] += wall->parts_ns[false][i];
            mean->after_ns[i] += wall->parts_ns[true][i];
        }
    }
    mean->first_launch_ns /= count;
    for (size_t i = 0; i < CATEGORY_COUNT; i++) {
        mean->before_ns[i] /= count;
        mean->after_ns[i] /= count;
    }
    vector_free(&result->ranks);
}

const struct analyzer wall_analyzer = {
    NEEDS_WAITS, GROUP_RANKS,    sizeof(struct vector), sizeof(struct wall_result),
    .see = see,  .merge = merge, .finish = finish};
