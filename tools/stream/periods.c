/* Tries every kernel, and every short run of kernels, as the marker of a period. */
#include "tools/stream/periods.h"

#include <stdlib.h>

/* Gaps of equal length but with other kernels could be chance, unless there are this many. */
#define FEWEST_UNLIKE_GAPS 8
#define GAPS_FOR_A_MEDIAN 31

struct occurrences {
    const struct launches *launches;
    const uint32_t *places;
    uint32_t count;
};

static uint32_t usual_gap(struct occurrences all)
{
    struct pair gaps[2 * GAPS_FOR_A_MEDIAN];
    uint32_t count = LESSER(all.count - 1, GAPS_FOR_A_MEDIAN);
    for (uint32_t i = 0; i < count; i++) {
        /* An even stride could keep meeting the same odd gap. */
        uint32_t at =
            count == all.count - 1 ? i : (uint32_t)(symbol_hash(i) >> 32) % (all.count - 1);
        gaps[i] = (struct pair){all.places[at + 1] - all.places[at], 0};
    }
    pairs_sort(gaps, count, gaps + GAPS_FOR_A_MEDIAN);
    return (uint32_t)gaps[count / 2].key;
}

static uint32_t content_of(struct occurrences all, uint32_t gap)
{
    const struct launch *items = all.launches->items;
    return items[all.places[gap + 1]].content - items[all.places[gap]].content;
}

static struct period_found measure(struct occurrences all, struct marker marker)
{
    struct period_found period = {marker, usual_gap(all), .occurrences = all.count};
    const struct launch *items = all.launches->items;
    uint32_t commonest = 0;
    for (uint32_t i = 0, run = 0, lead = 0; i + 1 < all.count; i++) {
        uint32_t gap = all.places[i + 1] - all.places[i];
        period.too_short += gap < period.launches && !gap_is_regular(gap, period.launches);
        run = gap_is_regular(gap, period.launches) ? run + 1 : 0;
        if (!run)
            continue;
        period.regular++;
        period.longest_run = GREATER(period.longest_run, run);
        period.end = all.places[i + 1];
        for (size_t sum = 0; sum < LAUNCH_SUM_COUNT; sum++)
            period.sums[sum] += items[period.end].sums[sum] - items[all.places[i]].sums[sum];
        commonest = lead ? commonest : content_of(all, i); /* a majority vote */
        lead += commonest == content_of(all, i) ? 1 : -1;
    }
    for (uint32_t i = 0; i + 1 < all.count; i++)
        period.identical += content_of(all, i) == commonest;
    return period;
}

static uint64_t weight_of(uint64_t launches, uint64_t graphs)
{
    return launches + (GRAPH_WEIGHT - 1) * graphs;
}

/* A benchmark waits after each of its different kernels, while a decoder changes its graphs. */
static bool is_credible(const struct period_found *period, const struct launches *launches,
                        bool kernels_recur)
{
    uint64_t covered =
        weight_of((uint64_t)period->regular * period->launches, period->sums[SUM_GRAPHS]);
    uint64_t all = weight_of(launches->count, launches->items[launches->count].sums[SUM_GRAPHS]);
    if (period->longest_run < 2 || 2 * (covered + covered / period->regular) < all)
        return false;
    if (period->identical >= period->regular - period->regular / 8)
        return true;
    if (period->marker.kind != MARKER_LAUNCHES && period->sums[SUM_GRAPHS] < period->regular)
        return false;
    return (period_is_exact(period) && period->identical > 1) ||
           (period->regular >= FEWEST_UNLIKE_GAPS && kernels_recur);
}

/*
 * A kernel that an evaluation also launches has gaps that are too short. An upload or a read just
 * outside either end of the loop easily passes for one more step.
 */
static int64_t score(const struct period_found *period)
{
    return (int64_t)period->regular - period->too_short -
           (period->marker.kind == MARKER_LAUNCHES ? 0 : 2);
}

static bool is_better(const struct period_found *one, const struct period_found *other)
{
    int64_t lead = score(one) - score(other);
    if (lead || one->marker.length != other->marker.length ||
        one->marker.kind != other->marker.kind)
        return lead > 0;
    return one->occurrences < other->occurrences;
}

static void consider(struct vector *periods, struct occurrences all, struct marker marker,
                     bool kernels_recur)
{
    if (all.count < 3)
        return;
    struct period_found period = measure(all, marker);
    if (!is_credible(&period, all.launches, kernels_recur))
        return;
    VECTOR_EACH (struct period_found, known, *periods) {
        if (gap_is_regular(period.launches, known->launches)) {
            *known = is_better(&period, known) ? period : *known;
            return;
        }
    }
    struct period_found *place = VECTOR_ADD(*periods, struct period_found);
    for (; place > VECTOR_ITEMS(*periods, struct period_found) &&
           place[-1].launches > period.launches;
         place--)
        *place = place[-1];
    *place = period;
}

struct marker_group {
    uint64_t hash;
    uint32_t count;
    uint32_t end; /* of its places so far */
};

/* Sorts the places by their markers, in one counting sort. */
static struct vector group_places(const struct launches *launches, uint32_t length,
                                  uint32_t *places)
{
    struct vector groups = {0};
    struct map numbers = {0};
    uint32_t *group_of = must_have(calloc(launches->count + 1, sizeof(*group_of)));
    uint64_t hash = 0;
    for (uint32_t i = 0; i < launches->count; i++) {
        hash = marker_roll(hash, length, symbol_hash(launches->items[i].symbol));
        uint64_t *number = map_at(&numbers, 1, hash);
        *number = *number ? *number : VECTOR_COUNT(groups, struct marker_group) + 1;
        group_of[i] = (uint32_t)*number - 1;
        struct marker_group *group = VECTOR_AT(groups, struct marker_group, group_of[i]);
        *group = (struct marker_group){hash, group->count + 1, 0};
    }
    must(numbers.error);
    uint32_t start = 0;
    VECTOR_EACH (struct marker_group, group, groups) {
        group->end = start;
        start += group->count;
    }
    for (uint32_t i = 0; i < launches->count; i++)
        places[VECTOR_ITEMS(groups, struct marker_group)[group_of[i]].end++] = i + 1;
    free(group_of);
    map_free(&numbers);
    return groups;
}

void periods_add(struct vector *periods, const struct launches *launches, uint32_t length)
{
    uint32_t *places = must_have(calloc(launches->count + 1, sizeof(*places)));
    struct vector groups = group_places(launches, length, places);
    uint32_t rare = 0;
    VECTOR_EACH (struct marker_group, group, groups)
        rare += group->count < 3 ? group->count : 0;
    bool kernels_recur = rare <= launches->count / 4;
    VECTOR_EACH (struct marker_group, group, groups) {
        const uint32_t *own = places + group->end - group->count;
        consider(
            periods, (struct occurrences){launches, own, group->count},
            (struct marker){MARKER_LAUNCHES, length, group->hash, launches->items[*own - 1].symbol},
            kernels_recur);
    }
    vector_free(&groups);
    free(places);
    for (enum marker_kind kind = MARKER_UPLOAD; length == 1 && kind <= MARKER_READ; kind++) {
        struct marker marker = {kind, 1, 0, 0};
        struct vector found = launches_find(launches, &marker);
        consider(periods,
                 (struct occurrences){launches, VECTOR_ITEMS(found, uint32_t),
                                      (uint32_t)VECTOR_COUNT(found, uint32_t)},
                 marker, kernels_recur);
        vector_free(&found);
    }
}
