/* Turns what each process would save into wall time. */
#pragma once

#include "tools/findings/places.h"
#include "tools/input/recorded.h"

/* Of a process that launches: its steady state, or else all of it. */
struct busy_period {
    const struct trace *trace;
    uint64_t start_ns;
    uint64_t end_ns;
    bool is_steady;
};

/* The recorded time in any of them. */
uint64_t busy_periods_ns(const struct vector *periods, const struct recorded *recorded);

struct weight {
    struct amounts sum;   /* over all processes */
    uint64_t involved_ns; /* these are of wall time */
    uint64_t savings_ns[EXTREMES];
};

struct weight sightings_weigh(struct sightings sightings, const struct vector *periods,
                              bool is_job);
