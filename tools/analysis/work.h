/* Launches by kernel, and copies, fills and maps by function and direction, over all traces. */
#pragma once

#include "dump/timed_rows.h"
#include "tools/analysis/distribution.h"
#include "tools/inputs.h"

/* The candidate that has most of the weight, if any has. */
struct vote {
    const void *source;
    uint64_t choice;
    uint64_t lead;
};

static inline void vote_cast(struct vote *vote, const void *source, uint64_t choice,
                             uint64_t weight)
{
    if (vote->source == source && vote->choice == choice)
        vote->lead += weight;
    else if (weight > vote->lead)
        *vote = (struct vote){source, choice, weight - vote->lead};
    else
        vote->lead -= weight;
}

struct work_group {
    const char *name;
    enum category category;
    enum direction direction;
    uint64_t calls;
    uint64_t host_ns;
    uint64_t bytes;
    uint64_t timed_bytes;       /* of those that have a device time */
    struct distribution spans;  /* their durations */
    struct distribution delays; /* from the call's start to the span's */
    uint64_t waiting_ns;        /* of `host_ns`, for earlier work on the device */
    struct vote waited_for;     /* {the name of that work} */
    struct vote waited_at;      /* {a trace, its stack} */
};

struct work_groups {
    const struct trace *traces;
    size_t trace_count;
    struct work_group ***known; /* for each trace: by kernel, then by function and direction */
    void *tree;
    struct vector all; /* struct work_group * */
};

void work_groups_init(struct work_groups *groups, const struct inputs *inputs);
struct work_group *work_group_of(struct work_groups *groups, const struct row *row,
                                 enum category category);

/* Launches first; then by device time. Without it, launches go by number and the rest by host time.
 */
void work_groups_sort(struct work_groups *groups);
void work_groups_free(struct work_groups *groups);

#define WORK_GROUPS_EACH(group, groups)                                                            \
    for (struct work_group **at_ = VECTOR_ITEMS((groups).all, struct work_group *), *group;        \
         (size_t)((char *)at_ - (groups).all.data) < (groups).all.size && (group = *at_); at_++)
