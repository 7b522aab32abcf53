/* Finds the rank that holds up the others. It is the one that waits least. */
#include <stdlib.h>

#include "tools/base/messages.h"
#include "tools/base/render.h"
#include "tools/base/units.h"
#include "tools/ranks/ranks.h"

/* Ranks are alike unless one is off by this much, and by several times the others' scatter. */
#define LEAST_NS 10000000
#define LEAST_SHARE 20
#define SCATTERS 4

/* MPI waits in its collectives. NCCL waits on the device, which the host sees in its next wait. */
enum measure { IN_COLLECTIVES, ON_DEVICE, IN_WAITS, IN_WALL, MEASURE_COUNT };

static int64_t bounded(uint64_t ns)
{
    return (int64_t)LESSER(ns, INT64_MAX / 64);
}

static int64_t waiting_ns(const struct rank *rank, enum measure measure)
{
    return bounded((uint64_t[]){rank->collective_ns, rank->device_collective_ns,
                                rank->collective_ns + rank->sync_ns, 0}[measure]);
}

/* Higher for a slower rank. Where none waits for another, the slowest just takes longest. */
static int64_t score_of(const struct rank *rank, enum measure measure)
{
    return measure == IN_WALL ? bounded(rank->traces[0]->wall_ns) : -waiting_ns(rank, measure);
}

/* A rank may also wait little because it has little to do, and then it ends early. */
static int64_t busy_until(const struct rank *rank, enum measure measure)
{
    return bounded(rank->end_ns) - waiting_ns(rank, measure);
}

static int64_t start_of(const struct rank *rank, enum measure measure)
{
    return bounded(rank->end_ns - rank->traces[0]->wall_ns);
}

typedef int64_t value_function(const struct rank *rank, enum measure measure);

static int64_t *sorted_values(const struct ranks *ranks, value_function *value,
                              enum measure measure)
{
    int64_t *values = must_have(calloc(ranks->numbered, sizeof(*values)));
    for (size_t i = 0; i < ranks->numbered; i++)
        values[i] = value(&ranks->items[i], measure);
    ranks_sort_values(values, ranks->numbered);
    return values;
}

static int64_t lead_of(const struct ranks *ranks, const int64_t *sorted, int64_t own)
{
    return own - median_of_others(sorted, ranks->numbered, own);
}

/* The median distance from their median. Overwrites them. */
static int64_t scatter_of(int64_t *sorted, size_t count)
{
    int64_t median = sorted[count / 2];
    for (size_t i = 0; i < count; i++)
        sorted[i] = llabs(sorted[i] - median);
    ranks_sort_values(sorted, count);
    return sorted[(count - 1) / 2];
}

struct straggler {
    const struct rank *rank;
    int64_t lead_ns;
    size_t like_it;
};

static struct straggler find(const struct ranks *ranks, enum measure measure, int64_t least_ns)
{
    int64_t *scores = sorted_values(ranks, score_of, measure);
    int64_t *busy = sorted_values(ranks, busy_until, measure);
    struct straggler found = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (const struct rank *rank = ranks->items; rank < ranks->items + ranks->numbered;
             rank++) {
            int64_t lead_ns = lead_of(ranks, scores, score_of(rank, measure));
            if (lead_of(ranks, busy, busy_until(rank, measure)) < lead_ns / 2)
                continue;
            if (lead_ns > found.lead_ns)
                found = (struct straggler){rank, .lead_ns = lead_ns};
            found.like_it += pass && rank != found.rank && lead_ns > found.lead_ns / 2;
        }
    }
    if (found.lead_ns < least_ns || found.lead_ns < SCATTERS * scatter_of(scores, ranks->numbered))
        found.rank = NULL;
    free(scores);
    free(busy);
    return found;
}

static void write_cause(struct out *out, const struct ranks *ranks, const struct rank *rank)
{
    int64_t *starts = sorted_values(ranks, start_of, IN_WALL);
    int64_t late_ns = lead_of(ranks, starts, start_of(rank, IN_WALL));
    free(starts);
    if (late_ns > bounded(rank->more_work.ns)) {
        out_format(out, "it started %s later", readable_time((uint64_t)late_ns).text);
        return;
    }
    out_format(out, "it spends %s more %s", readable_time(rank->more_work.ns).text,
               rank->more_work.function ? "in " : "outside recorded calls");
    out_symbol(out, rank->more_work.function ? rank->more_work.function : "", RANK_NAME_WIDTH);
}

static void write_effect(struct out *out, struct straggler found, enum measure measure)
{
    struct readable lead = readable_time((uint64_t)found.lead_ns);
    const struct excess *wait = &found.rank->less_wait;
    if (measure == IN_WALL) {
        out_format(out, "takes %s longer than the others", lead.text);
    } else if (measure == ON_DEVICE || !wait->function) {
        out_format(out, "the others' collectives take %s longer", lead.text);
    } else {
        out_format(out, "the others wait %s longer in ", readable_time(wait->ns).text);
        out_symbol(out, wait->function, RANK_NAME_WIDTH);
    }
}

size_t ranks_write_straggler(struct out *out, const struct ranks *ranks)
{
    if (ranks->numbered < 2)
        return 0;
    int64_t *walls = sorted_values(ranks, score_of, IN_WALL);
    int64_t least_ns = GREATER(walls[(ranks->numbered - 1) / 2] / LEAST_SHARE, LEAST_NS);
    free(walls);
    /* Walls that were cut short say when ranks were killed, and not how fast they were. */
    bool have_ended = true;
    for (size_t i = 0; i < ranks->numbered; i++)
        have_ended &= ranks->items[i].traces[0]->ending.clean;
    for (enum measure measure = 0; measure < (have_ended ? MEASURE_COUNT : IN_WALL); measure++) {
        struct straggler found = find(ranks, measure, least_ns);
        if (!found.rank)
            continue;
        ranks_write_label(out, false);
        out_format(out, "rank %lu on ", found.rank->number);
        out_name(out, found.rank->traces[0]->process.host, RANK_NAME_WIDTH);
        out_text(out, " is the straggler: ");
        write_cause(out, ranks, found.rank);
        out_text(out, ", and ");
        write_effect(out, found, measure);
        if (found.like_it)
            out_format(out, " (%zu more like it)", found.like_it);
        out_text(out, "\n");
        return 1;
    }
    return 0;
}
