/* How long each device was busy, with work that overlaps counted once, also across processes. */
#pragma once

#include "tools/base/intervals.h"
#include "tools/stream/analysis.h"
#include "tools/views/bins.h"

/* Its times are on the clock of recorded.h. */
struct device_use {
    struct host_device identity;
    uint64_t operations;
    uint64_t first_ns;
    uint64_t last_ns;
    uint64_t busy_ns;
    uint64_t whole_ns; /* what that is a share of: the recorded time, or the window's */
    /* From when it had done the work before the steady state until it had done that in it, or 0. */
    uint64_t steady_ns;
    uint64_t steady_busy_ns;
    uint64_t *bins; /* of `busy_ns`, for a page */
};

/* The result is a vector of struct device_use, busiest first. The options, if any, are a view's. */
extern const struct analyzer busy_analyzer;
