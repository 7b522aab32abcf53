/* Launches by kernel, and copies, fills and maps by function and direction, over all traces. */
#pragma once

#include "dump/read/timed_rows.h"
#include "tools/base/distribution.h"
#include "tools/base/set.h"
#include "tools/input/inputs.h"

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
    struct vote waited_for;     /* {the group of that work} */
    struct vote waited_at;      /* {a trace, its stack} */
};

#define WORK_BATCH 64

/* One call's part in a group's sums, or one span's. */
struct work_share {
    struct work_group *group;
    bool is_span;
    uint64_t bytes;
    uint64_t ns;
    uint64_t delay_ns;
};

struct work_groups {
    const struct trace *traces;
    size_t trace_count;
    struct work_group ***known; /* for each trace: by kernel, then by function and direction */
    struct set all;             /* of struct work_group */
    struct work_share batch[WORK_BATCH];
    size_t batched;
};

static inline const char *work_waited_for(const struct work_group *group)
{
    return ((const struct work_group *)group->waited_for.source)->name;
}

void work_groups_init(struct work_groups *groups, const struct inputs *inputs);
struct work_group *work_group_of(struct work_groups *groups, const struct row *row,
                                 enum category category);
void work_groups_add_batch(struct work_groups *groups);

/* Among 100,000 kernels each row misses the cache, so shares wait while their groups are fetched.
 */
ALWAYS_INLINE void work_groups_add(struct work_groups *groups, struct work_share share)
{
    __builtin_prefetch(share.group);
    __builtin_prefetch(share.is_span ? (void *)&share.group->spans.buckets : &share.group->bytes);
    if (share.is_span)
        __builtin_prefetch(&share.group->delays.used);
    groups->batch[groups->batched++] = share;
    if (groups->batched == WORK_BATCH)
        work_groups_add_batch(groups);
}

/*
 * Completes the sums, and sorts: launches first; then by device time. Without it, launches go by
 * number and the rest by host time.
 */
void work_groups_finish(struct work_groups *groups);
void work_groups_free(struct work_groups *groups);

#define WORK_GROUPS_EACH(group, groups)                                                            \
    for (struct work_group **at_ = VECTOR_ITEMS((groups).all.items, struct work_group *), *group;  \
         (size_t)((char *)at_ - (groups).all.items.data) < (groups).all.items.size &&              \
         (group = *at_);                                                                           \
         at_++)
