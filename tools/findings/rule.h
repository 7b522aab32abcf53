/*
 * What a rule is. It edits its scenario of the replay as its fix would, and adds up its evidence by
 * place. docs/findings.md gives each one's method.
 */
#pragma once

#include "tools/base/units.h"
#include "tools/findings/sweep.h"

#define MICROSECOND ((uint64_t)1000)
#define MILLISECOND ((uint64_t)1000000)

/* A host that takes longer than this between two works does more than prepare the next. */
#define LONG_GAP_NS (500 * MICROSECOND)

#define EVIDENCE_NAME_WIDTH 48

#define GOES_BY(name) (1U << CATEGORY_##name)
#define GOES_BY_ALL_WORK (GOES_BY(LAUNCH) | GOES_BY(MEMCPY) | GOES_BY(MEMSET) | GOES_BY(COLLECTIVE))

struct amounts {
    uint64_t count;
    uint64_t bytes;
    uint64_t involved_ns;
    /* Sightings share their scenario's saving by this. What none has of the time removed is lost.
     */
    uint64_t removed_ns;
    uint64_t other; /* the rule's own sum */
};

static inline void amounts_add(struct amounts *sum, struct amounts amounts)
{
    sum->count += amounts.count;
    sum->bytes += amounts.bytes;
    sum->involved_ns += amounts.involved_ns;
    sum->removed_ns += amounts.removed_ns;
    sum->other += amounts.other;
}

/* What one rule has seen at one place of one process. */
struct sighting {
    enum rule_number rule;
    enum phase phase;
    uint64_t key; /* a rule has one finding for each, in each phase */
    const struct trace *trace;
    struct spot place;

    struct amounts amounts;
    uint64_t first_ns;
    uint64_t last_ns;
    uint64_t estimated_ns; /* a saving that no replay of the calls can show */
    bool may_save_nothing;
    const char *note; /* the rule's own, as are these */
    int64_t values[2];
    const char *advice;      /* in place of the rule's, or null */
    struct verdict *sampled; /* where the host was meanwhile, or null; it owns this */
    bool is_library_wait;    /* so that a line which does anything else is not its place */

    uint64_t savings_ns[EXTREMES]; /* when its process has ended */
    struct sighting *next;         /* of that process */
};

/* Null unless one line has a good part of its samples. */
static inline const struct verdict *sighting_line(const struct sighting *sighting)
{
    const struct verdict *line = sighting->sampled;
    return line && line->share >= 25 &&
                   (!sighting->is_library_wait || (line->waits && *line->place.callee))
               ? line
               : NULL;
}

/* Gives it the samples that the event's thread has in this time. */
static inline void sighting_sample(const struct event *event, struct sighting *sighting,
                                   struct period time)
{
    struct process_state *process = event->process;
    host_samples_vote(&process->samples, &process->votes, sighting, time, event->call->thread->tid,
                      (uint32_t)process->trace->process.pid);
}

struct rule {
    const char *name;
    const char *advice;
    unsigned goes_by; /* categories whose absence it goes by, so that a filter would mislead it */
    unsigned roles;   /* that it hears of */
    size_t lane_size; /* of its states, which start zeroed */
    size_t process_size;
    void (*see)(const struct event *event, void *of_lane, void *of_process);

    /* These two may be null. The second is for a trace that lacks some or all of its rows. */
    void (*finish)(struct sweep *sweep, struct process_state *process, void *of_process);
    void (*see_totals)(struct sweep *sweep, struct process_state *process,
                       const struct totals *totals);

    /* Less than this is no finding. The share is of the steady state. One with none has no phases.
     */
    uint64_t least_count;
    unsigned least_percent;
    bool weighs_time_involved; /* in place of the saving */

    /* `largest` is the sighting that stands for the rest. */
    void (*describe)(struct out *evidence, const struct amounts *sum,
                     const struct sighting *largest);
};

extern const struct rule *const rules[RULE_COUNT];
extern const struct rule rule_small_copies, rule_allocation_churn, rule_sync_per_launch,
    rule_read_back, rule_launch_bound, rule_repeated_build, rule_pageable_copy, rule_polling,
    rule_device_idle, rule_throttling, rule_failed_calls, rule_leak, rule_start_up;

ALWAYS_INLINE enum phase phase_of(const struct event *event, enum rule_number rule)
{
    return rules[rule]->least_percent ? event->phase : IN_STEADY_STATE;
}

ALWAYS_INLINE size_t scenario_of(enum rule_number rule, enum phase phase)
{
    _Static_assert(RULE_COUNT * PHASES <= SCENARIO_LIMIT, "each needs its columns");
    return (size_t)rule * PHASES + phase;
}

/* The rule's fix takes so much of the host's time away, before or in this call. */
ALWAYS_INLINE void fix_removes(const struct event *event, enum rule_number rule, uint64_t ns)
{
    enum phase phase = phase_of(event, rule);
    replay_remove_time(&event->process->replay, scenario_of(rule, phase), ns);
    event->process->removed_ns[rule][phase] += ns;
    event->lane->lull.removed_ns += event->role == ROLE_BUILD ? 0 : ns;
}

ALWAYS_INLINE void fix_edits(const struct event *event, enum rule_number rule, struct edit edit)
{
    enum phase phase = phase_of(event, rule);
    replay_edit(&event->process->replay, scenario_of(rule, phase), edit);
    event->process->removed_ns[rule][phase] += edit.takes_no_time ? event_ns(event) : 0;
}

/* For an event with `ends_halt`. */
static inline void fix_removes_halt(const struct event *event, enum rule_number rule)
{
    replay_remove_waits(&event->process->replay, scenario_of(rule, event->phase));
}

/* Takes all the sightings of `part`. */
void sightings_merge(struct sighting_book *whole, struct sighting_book *part);

/* With thousands of kernels, each launch's sighting is out of the cache. This fetches several. */
#define PREFETCHED_CALLS 32
void sightings_prefetch(const struct sweep *sweep, const struct operation *const *calls,
                        size_t count);

/* The one for the event's process and phase, which is noted to reach up to the event. */
struct sighting *sighting_at(const struct event *event, enum rule_number rule, uint64_t key,
                             struct spot spot);

/* One for all of a process's time, with a saving that is the sum of its threads'. */
struct sighting *sighting_process(struct sweep *sweep, struct process_state *process,
                                  enum rule_number rule, uint64_t key, const char *place,
                                  struct amounts amounts, uint64_t saving_ns);

/* The function of this role that took longest, and so includes its driver's time; or null. */
const struct total *totals_largest(const struct totals *totals, enum role role);
