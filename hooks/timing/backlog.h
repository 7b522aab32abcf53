/*
 * The operations of one stream whose device times are still to be collected, oldest first.
 *
 * Any thread may add at any time, and waits only for another that is adding: that lock is never
 * held across a runtime call. One thread at a time may collect, which the backlog's owner must
 * ensure. Zeroed is empty.
 */
#pragma once

#include "buffer/lock.h"
#include "buffer/pages.h"
#include "buffer/span.h"

/* Past this many, operations go without a time. */
#define BACKLOG_LIMIT ((size_t)1 << 18)

struct pending {
    struct span span;
    uint64_t call_end;
    uint64_t events[2];
};

struct backlog {
    struct lock lock;
    struct vector added; /* under the lock */
    struct vector taken; /* the collector's */
    size_t taken_from;
    _Atomic size_t count;      /* of both; changed under the lock */
    _Atomic size_t due_count;  /* collect when there are this many, */
    _Atomic uint64_t due_tick; /* or at this time */
};

enum backlog_verdict {
    VERDICT_DONE, /* collected or given up: it leaves the backlog */
    VERDICT_SKIP, /* not yet, but later ones may be */
    VERDICT_STOP, /* not yet, and neither are later ones */
};

/* False if there is no room. */
bool backlog_add(struct backlog *backlog, const struct pending *pending);

/* Offers each operation in turn to `collect`. `now` is in ticks. */
void backlog_collect(struct backlog *backlog, uint64_t now,
                     enum backlog_verdict (*collect)(const struct pending *pending, void *context),
                     void *context);

static inline size_t backlog_count(const struct backlog *backlog)
{
    return atomic_load_explicit(&backlog->count, memory_order_relaxed);
}

static inline bool backlog_is_empty(const struct backlog *backlog)
{
    return !backlog_count(backlog);
}

/* Whether asking the runtime is worth it: a few operations, or about a millisecond, have passed. */
static inline bool backlog_is_due(const struct backlog *backlog, uint64_t now)
{
    return backlog_count(backlog) >=
               atomic_load_explicit(&backlog->due_count, memory_order_relaxed) ||
           now >= atomic_load_explicit(&backlog->due_tick, memory_order_relaxed);
}

/* Drops all that is pending, and the memory. No other thread may be using the backlog. */
void backlog_free(struct backlog *backlog);
