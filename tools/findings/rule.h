/* What a rule is, and how it claims time. docs/findings.md gives each one's method. */
#pragma once

#include "tools/base/units.h"
#include "tools/findings/sweep.h"

#define MICROSECOND ((uint64_t)1000)
#define MILLISECOND ((uint64_t)1000000)

/* Up to this size, a copy costs mostly its call. */
#define SMALL_COPY_BYTES (64 * KIB)

/* The rate at which bytes are taken to move when nothing else holds them up. */
#define BYTES_PER_NS 10

#define EVIDENCE_NAME_WIDTH 48

#define GOES_BY(name) (1U << CATEGORY_##name)
#define GOES_BY_ALL_WORK (GOES_BY(LAUNCH) | GOES_BY(MEMCPY) | GOES_BY(MEMSET) | GOES_BY(COLLECTIVE))

enum rule_number {
    SMALL_COPIES,
    ALLOCATION_CHURN,
    SYNC_PER_LAUNCH,
    LAUNCH_BOUND,
    REPEATED_BUILD,
    PAGEABLE_COPY,
    POLLING,
    DEVICE_IDLE,
    THROTTLING,
    FAILED_CALLS,
    LEAK
};

struct amounts {
    uint64_t count;
    uint64_t bytes;
    uint64_t involved_ns;
    uint64_t saving_ns;
    uint64_t other; /* the rule's own sum */
};

static inline void amounts_add(struct amounts *sum, struct amounts amounts)
{
    sum->count += amounts.count;
    sum->bytes += amounts.bytes;
    sum->involved_ns += amounts.involved_ns;
    sum->saving_ns += amounts.saving_ns;
    sum->other += amounts.other;
}

/* What one rule holds against one place, on one thread. */
struct claim {
    uint32_t rule;
    uint32_t thread;
    uint64_t key; /* a rule has one finding for each */
    const struct trace *trace;
    struct spot place;

    struct amounts amounts;
    uint64_t first_ns;
    uint64_t last_ns;
    const char *note; /* the rule's own, as are these */
    int64_t values[2];

    uint64_t unsettled_ns; /* saved only if the device does not hide it */
    struct claim *next_unsettled;
    struct process_state *process; /* until the sweep ends */
    struct claim *next;            /* of that */
};

struct rule {
    const char *name;
    const char *advice;
    unsigned goes_by;   /* categories whose absence it goes by, so that a filter would mislead it */
    unsigned roles;     /* that it hears of */
    size_t thread_size; /* of its states, which start zeroed */
    size_t process_size;
    void (*see)(const struct event *event, void *of_thread, void *of_process);

    /* These two may be null. The second is for a trace that lacks some or all of its rows. */
    void (*finish)(struct process_state *process, void *of_process);
    void (*see_totals)(struct sweep *sweep, struct process_state *process,
                       const struct totals *totals);

    /* Less than this is no finding. The share is of the recorded time. */
    uint64_t least_count;
    unsigned least_percent;
    bool weighs_time_involved; /* in place of the saving */

    /* `largest` is the claim that stands for the rest. */
    void (*describe)(struct out *evidence, const struct amounts *sum, const struct claim *largest);
};

extern const struct rule *const rules[RULE_COUNT];
extern const struct rule rule_small_copies, rule_allocation_churn, rule_sync_per_launch,
    rule_launch_bound, rule_repeated_build, rule_pageable_copy, rule_polling, rule_device_idle,
    rule_throttling, rule_failed_calls, rule_leak;

/* Takes all the claims of `part`. */
void claims_merge(struct claim_book *whole, struct claim_book *part);

/* With thousands of kernels, each launch's claim is out of the cache. This fetches several. */
#define PREFETCHED_CALLS 32
void claims_prefetch(const struct claim_book *book, const struct operation *const *calls,
                     size_t count);

/* The one for the event's thread. */
struct claim *claim_at(const struct event *event, enum rule_number rule, uint64_t key,
                       struct spot spot);

/* Adds to a claim, for what happened between two instants. */
void claim_add(struct claim *claim, uint64_t from_ns, uint64_t to_ns, struct amounts amounts);

/* The same for the host's time up to the event's end, which saves nothing while the device works.
 */
void claim_add_host(struct claim *claim, const struct event *event, struct amounts amounts);

/* Claims the sums of all of a process's threads against one function. */
struct claim *claim_total(struct sweep *sweep, struct process_state *process, enum rule_number rule,
                          uint64_t key, const struct total *total, struct amounts amounts);

/* The function of this role that took longest, and so includes its driver's time; or null. */
const struct total *totals_largest(const struct totals *totals, enum role role);
