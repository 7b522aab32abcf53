/* Totals per function in nanoseconds, over one or more traces. */
#pragma once

#include "dump/base/table.h"
#include "dump/read/trace.h"

struct total {
    const char *api;
    const char *name;
    const char *symbol; /* `name` itself, unless that is demangled */
    enum category category;
    enum role role;
    unsigned traits;
    uint32_t hash;
    uint64_t calls;
    uint64_t timed; /* those that returned, and were not only counted */
    uint64_t errors;
    uint64_t counted_only;   /* calls of a getter that have no time and no row */
    uint64_t counted_errors; /* those of them that are in `errors` */
    uint64_t total_ns;
    uint64_t self_ns;
    uint64_t min_ns;
    uint64_t max_ns;
    uint64_t bytes;
    uint64_t sized;    /* calls that added to `bytes` */
    uint64_t bucketed; /* calls in the histogram: all timed ones, unless a ring ran out of cells */
    uint64_t spans;    /* calls that have a device time */
    uint64_t device_ns;
    long double mean_ns;
    long double squared_deviations;
    uint64_t *histogram;
};

struct totals {
    struct vector items; /* struct total, largest total first */
    uint64_t self_ns;
    uint64_t counted_only;
    bool has_device_time; /* it was asked for */
};

/* The traces must outlive the totals. Call totals_free() in any case. */
int totals_merge(struct totals *totals, const struct trace *traces, size_t count);
void totals_free(struct totals *totals);

struct cell total_percentile(const struct total *total, unsigned percent);

/* The table of totals.csv. Free its cells in any case. */
int totals_table(const struct totals *totals, struct table *table);
