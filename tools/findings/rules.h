/* What to fix first, and what it would save. */
#pragma once

#include "dump/base/table.h"
#include "tools/stream/analysis.h"

/* Its texts are valid UTF-8, and last until exit. */
struct finding {
    const char *rule;
    uint64_t saving_ns;       /* of wall time, by this fix alone */
    uint64_t least_saving_ns; /* if the device had as much to do as the calls allow */
    const char *where;
    const char *evidence;
    const char *advice;
    bool is_outside_steady_state;
};

/* Without device times, the saving may be little more than a limit. */
static inline bool finding_is_upper_bound(const struct finding *finding)
{
    return finding->least_saving_ns < finding->saving_ns / 3 * 2;
}

extern const struct analyzer findings_analyzer;

/* Its result: a struct finding for each, largest saving first, but the steady state's before the
 * others. */
const struct vector *findings_in(const struct analysis *analysis);

/* The most by which a process's replay with nothing changed missed its run. */
uint64_t findings_replay_error_ns(const struct analysis *analysis);
