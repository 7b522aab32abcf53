/*
 * Periods nest: layers in a pass, passes in an update, updates between two evaluations. Their
 * launches look alike, so the step is told by where data comes and goes, and by how many of the
 * shorter make one of the longer. docs/steps-and-ranges.md has the rules in words.
 */
#include "tools/stream/periods.h"

#define MOST_LAYERS 128
#define MOST_LAUNCHES_IN_A_LAYER 100
#define FEWEST_PIECES 16
#define MOST_ACCUMULATED 64
#define LEAST_INTERVAL 10 /* of logging or evaluation */

/* How often a period has it, to the nearest whole number but with 3/4 needed for the first. */
static uint32_t each_has(const struct period_found *period, enum launch_sum sum)
{
    return (period->sums[sum] + period->regular / 4) / period->regular;
}

/*
 * A layer takes no input, gives no result, and is not handed to a thread for its gradients. Nor
 * does it launch the same many graphs as the next one.
 */
static bool is_whole_pass(const struct period_found *period)
{
    return each_has(period, SUM_UPLOADS) || each_has(period, SUM_READS) ||
           each_has(period, SUM_THREAD_CHANGES) >= 2 ||
           (period_is_exact(period) && each_has(period, SUM_GRAPHS) >= FEWEST_PIECES);
}

/* In the outer one's last regular gap. Logging may add a marker that is no whole period. */
static uint32_t count_inside(const struct period_found *inner, const struct period_found *outer,
                             const struct launches *launches)
{
    struct vector places = launches_find(launches, &inner->marker);
    uint32_t count = 0;
    uint32_t last = 0;
    VECTOR_EACH (uint32_t, place, places) {
        count += *place <= outer->end && *place + outer->launches > outer->end &&
                 !gap_is_too_short(*place - last, inner->launches);
        last = *place;
    }
    vector_free(&places);
    return count;
}

enum choice { CHOOSE_INNER, CHOOSE_OUTER, CHOOSE_NEITHER };

static enum choice choose(const struct period_found *inner, const struct period_found *outer,
                          const struct launches *launches)
{
    uint32_t times = count_inside(inner, outer, launches);
    bool is_pass = is_whole_pass(inner);
    bool is_round = times % 5 == 0;
    bool adds_launches = outer->launches != times * inner->launches;
    bool adds_input = each_has(outer, SUM_UPLOADS) && !each_has(inner, SUM_UPLOADS);
    bool adds_reads = each_has(outer, SUM_READS) > times * each_has(inner, SUM_READS);
    bool fills_outer = 4 * times * inner->launches >= 3 * outer->launches;

    if (!period_is_exact(inner) && (!is_pass || times < LEAST_INTERVAL))
        return CHOOSE_OUTER;
    if (!adds_launches && !adds_input)
        return is_pass || is_round || times > MOST_LAYERS ? CHOOSE_INNER : CHOOSE_OUTER;
    if (!adds_launches || (!is_pass && !fills_outer))
        return CHOOSE_OUTER;
    if (times > (is_pass ? MOST_ACCUMULATED : MOST_LAYERS))
        return CHOOSE_INNER;
    if (!is_pass)
        return adds_input || !is_round || !adds_reads ? CHOOSE_OUTER : CHOOSE_NEITHER;
    if (times < LEAST_INTERVAL)
        return is_round && adds_reads ? CHOOSE_NEITHER : CHOOSE_OUTER;
    return is_round != adds_reads ? CHOOSE_NEITHER : is_round ? CHOOSE_INNER : CHOOSE_OUTER;
}

/* For the only period there is, which may be that of the layers in a single pass. */
static bool could_be_layers(const struct period_found *period, const struct launches *launches)
{
    if (is_whole_pass(period) || period->launches > MOST_LAUNCHES_IN_A_LAYER)
        return false;
    bool is_followed = launches->count - period->end >= period->launches ||
                       launches->items[launches->count - 1].symbol !=
                           launches->items[launches->count - 1 - period->launches].symbol;
    bool is_broken = period->longest_run < period->regular;
    return !period_is_exact(period) || (period->longest_run < MOST_LAYERS &&
                                        (is_broken || (is_followed && period->launches > 1)));
}

/* Steps that differ from each other may add up to about the same between two evaluations. */
static bool could_be_many_steps(const struct period_found *period)
{
    return !period_is_exact(period) && (each_has(period, SUM_UPLOADS) >= LEAST_INTERVAL ||
                                        each_has(period, SUM_READS) >= LEAST_INTERVAL ||
                                        each_has(period, SUM_THREAD_CHANGES) >= 2 * LEAST_INTERVAL);
}

/* Another batch size may have other graphs, whose steps the marker does not see. */
static bool misses_graphs(const struct period_found *period, const struct launches *launches)
{
    uint64_t expected = (uint64_t)period->sums[SUM_GRAPHS] * (period->occurrences + 1);
    uint64_t graphs = launches->items[launches->count].sums[SUM_GRAPHS];
    uint64_t slack = period->sums[SUM_GRAPHS] ? expected / 8 : 2UL * period->regular;
    return graphs * period->regular > expected + slack;
}

/* Returns whether a longer marker could not change the answer. */
static bool choose_among(struct loop *loop, const struct vector *periods,
                         const struct launches *launches)
{
    const struct period_found *first = VECTOR_ITEMS(*periods, struct period_found);
    size_t count = VECTOR_COUNT(*periods, struct period_found);
    *loop = (struct loop){0};
    if (!count)
        return false;
    const struct period_found *step = first;
    enum choice choice = CHOOSE_OUTER;
    while (step + 1 < first + count && (choice = choose(step, step + 1, launches)) == CHOOSE_OUTER)
        step++;
    if ((count == 1 && could_be_layers(step, launches)) || could_be_many_steps(step) ||
        misses_graphs(first + count - 1, launches) ||
        (!period_is_exact(step) && !is_whole_pass(step)))
        return false;
    *loop = (struct loop){step->marker, step->launches,
                          .rival_launches = choice == CHOOSE_NEITHER ? step[1].launches : 0};
    loop->voids_executions =
        launches->items[launches->count].sums[SUM_GRAPHS] && each_has(step, SUM_GRAPHS) != 1;
    return step->marker.kind == MARKER_LAUNCHES && step->identical + 1 == step->occurrences;
}

/* With many executions of several graphs, some may be only pieces of a step. */
static bool has_several_graphs(const struct launches *launches)
{
    const struct launch *first = NULL;
    for (const struct launch *each = launches->items; each < launches->items + launches->count;
         each++) {
        if (each[1].sums[SUM_GRAPHS] == each->sums[SUM_GRAPHS])
            continue;
        first = first ? first : each;
        if (each->symbol != first->symbol)
            return launches->items[launches->count].sums[SUM_GRAPHS] >= FEWEST_PIECES;
    }
    return false;
}

struct loop periods_choose(const struct launches *launches)
{
    struct vector periods = {0};
    struct loop loop = {0};
    for (uint32_t length = 1; length <= MARKER_LONGEST; length *= 2) {
        periods_add(&periods, launches, length);
        if (choose_among(&loop, &periods, launches))
            break;
    }
    vector_free(&periods);
    loop.voids_executions |= !loop.marker.kind && has_several_graphs(launches);
    return loop;
}

void periods_choose_again(struct loop *loop, const struct launches *launches)
{
    struct vector periods = {0};
    for (uint32_t length = 1; length <= loop->marker.length; length *= 2)
        periods_add(&periods, launches, length);
    loop->marker = (struct marker){0};
    VECTOR_EACH (struct period_found, period, periods)
        if (gap_is_regular(period->launches, loop->launches) && !misses_graphs(period, launches))
            loop->marker = period->marker;
    loop->voids_executions |= !loop->marker.kind && has_several_graphs(launches);
    vector_free(&periods);
}
