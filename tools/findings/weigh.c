/* Processes that waste time side by side do not save the sum of it. */
#include "tools/findings/weigh.h"

#include "tools/base/intervals.h"

/* Frees them. */
static uint64_t union_ns(struct intervals *intervals, const struct recorded *recorded)
{
    struct recorded_clock clock = {.recorded = recorded};
    uint64_t ns = 0;
    intervals_settle(intervals, UINT64_MAX);
    VECTOR_EACH (struct pair, joined, intervals->settled) {
        uint64_t start_ns = recorded_until(&clock, joined->key);
        ns += recorded_until(&clock, joined->value) - start_ns;
    }
    intervals_free(intervals);
    return ns;
}

uint64_t busy_periods_ns(const struct vector *periods, const struct recorded *recorded)
{
    struct intervals all = {0};
    VECTOR_EACH (struct busy_period, period, *periods)
        intervals_add(&all, period->start_ns, period->end_ns);
    return union_ns(&all, recorded);
}

/* What one process has of a finding. */
struct share {
    const struct trace *trace;
    uint64_t first_ns;
    uint64_t last_ns;
    uint64_t savings_ns[EXTREMES];
};

/* The part of a stretch in which no other process is in a loop of its own. */
static uint64_t time_alone_ns(struct pair stretch, const struct set *shares, uint64_t least_ns,
                              const struct vector *periods)
{
    struct intervals others = {0};
    VECTOR_EACH (struct busy_period, period, *periods) {
        const struct share *share = set_find(shares, &period->trace, sizeof(void *));
        if (period->is_steady && (!share || share->savings_ns[LITTLE_WORK] < least_ns))
            intervals_add(&others, GREATER(period->start_ns, stretch.key),
                          LESSER(period->end_ns, stretch.value));
    }
    return less_or_zero(stretch.value - stretch.key, union_ns(&others, &(struct recorded){0}));
}

/*
 * Each process has a period from its first sighting to its last, and the sums shrink as those
 * overlap. A job's ranks wait for the worst of them. Other processes do not, so one that goes on
 * without the waste keeps the run as long as it is.
 */
struct weight sightings_weigh(struct sightings sightings, const struct vector *periods, bool is_job)
{
    struct weight weight = {0};
    struct set shares = {0};
    uint64_t largest_ns[EXTREMES] = {0};
    for (size_t i = 0; i < sightings.count; i++) {
        const struct sighting *own = sightings.items[i];
        struct share *share = set_at(&shares, &own->trace, sizeof(void *), sizeof(*share));
        amounts_add(&weight.sum, own->amounts);
        share->first_ns = share->last_ns ? LESSER(share->first_ns, own->first_ns) : own->first_ns;
        share->last_ns = GREATER(share->last_ns, own->last_ns);
        for (size_t extreme = 0; extreme < EXTREMES; extreme++) {
            share->savings_ns[extreme] += own->savings_ns[extreme];
            weight.savings_ns[extreme] += own->savings_ns[extreme];
            largest_ns[extreme] = GREATER(largest_ns[extreme], share->savings_ns[extreme]);
        }
    }
    struct intervals all = {0};
    struct pair stretch = {NEVER, 0};
    uint64_t sum_ns = 0;
    SET_EACH (struct share, share, shares) {
        intervals_add(&all, share->first_ns, share->last_ns);
        sum_ns += less_or_zero(share->last_ns, share->first_ns);
        stretch = (struct pair){LESSER(stretch.key, share->first_ns),
                                GREATER(stretch.value, share->last_ns)};
    }
    stretch.key = LESSER(stretch.key, stretch.value);
    uint64_t covered_ns = union_ns(&all, &(struct recorded){0});
    uint64_t alone_ns =
        is_job ? 0 : time_alone_ns(stretch, &shares, largest_ns[LITTLE_WORK] / 10, periods);
    weight.involved_ns = share_of(weight.sum.involved_ns, covered_ns, sum_ns);
    for (size_t extreme = 0; extreme < EXTREMES; extreme++) {
        uint64_t ns = share_of(weight.savings_ns[extreme], covered_ns, sum_ns);
        weight.savings_ns[extreme] = is_job ? GREATER(ns, largest_ns[extreme])
                                            : share_of(ns, alone_ns, stretch.value - stretch.key);
    }
    set_free(&shares);
    return weight;
}
