/* A parallel job's traces, grouped by rank and compared. */
#pragma once

#include "tools/input/inputs.h"

#define RANK_NAME_WIDTH 60

/* A function, and how much longer one rank spends in it than another. */
struct excess {
    const char *function; /* null for the time outside recorded calls */
    uint64_t ns;
};

/* Times leave out nested calls, and are summed over the rank's processes and threads. */
struct rank {
    uint64_t number;             /* NOT_KNOWN for a process that has none */
    const struct trace **traces; /* the one that spends most time in calls comes first */
    size_t trace_count;
    uint64_t calls;
    uint64_t collectives;
    uint64_t total_ns;
    uint64_t collective_ns;
    uint64_t sync_ns;
    uint64_t spans;
    uint64_t device_ns;
    uint64_t device_collective_ns;
    uint64_t end_ns; /* on the job's axis */

    struct excess more;      /* its largest over the median of the others, in any function */
    struct excess more_work; /* the same outside collectives */
    struct excess less_wait; /* that median's largest over its own, in collectives and waits */
};

struct ranks {
    struct rank *items; /* by number, then the processes without one */
    size_t count;
    size_t numbered;
    uint64_t expected; /* what the launcher started, if it said so */
    bool may_lack_some;
    const struct trace **traces;
};

/* Traces that were only peeked at are enough for this, but not for ranks_compare(). */
void ranks_group(struct ranks *ranks, const struct inputs *inputs);
void ranks_compare(struct ranks *ranks, const struct inputs *inputs);
void ranks_free(struct ranks *ranks);

bool ranks_are_several(const struct inputs *inputs);
bool ranks_are_all_there(const struct inputs *inputs, uint64_t expected);

/* Its category, with MPI's blocking functions among the collectives. */
enum category ranks_category(const struct trace *trace, uint64_t function);

static inline enum category ranks_category_of(enum category category, unsigned traits)
{
    return traits & TRAIT_AWAITS_RANKS ? CATEGORY_COLLECTIVE : category;
}

/* Sorts `values`. */
void ranks_sort_values(int64_t *values, size_t count);

/* Of two or more sorted values, the upper median of all but `own`. */
static inline int64_t median_of_others(const int64_t *sorted, size_t count, int64_t own)
{
    size_t middle = (count - 1) / 2;
    return sorted[middle + (own <= sorted[middle])];
}

/* What the summary says of the job. Each returns the number of lines written. */
size_t ranks_write(struct out *out, const struct inputs *inputs);
size_t ranks_write_absent(struct out *out, const struct ranks *ranks);
size_t ranks_write_straggler(struct out *out, const struct ranks *ranks);

void ranks_write_label(struct out *out, bool is_alert);
