/* The steps of all processes. */
#pragma once

#include "tools/base/distribution.h"
#include "tools/views/views.h"

struct step_result {
    struct distribution durations; /* of those whose end is known, as are the next two */
    uint64_t calls;
    uint64_t slowest; /* its number */

    /* With a view's request for its options. */
    struct table table;
    unsigned matched; /* a bit for each of its names that something had */
    bool has_steps;
};

extern const struct analyzer step_analyzer;
