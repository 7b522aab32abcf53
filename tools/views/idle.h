/* The gaps in which a process's devices had nothing to do, by what the host did in them. */
#pragma once

#include "tools/stream/analysis.h"

enum idle_phase { IDLE_START_UP, IDLE_STEADY, IDLE_TEARDOWN };

/* Texts are from text_keep(). */
struct idle_row {
    const char *file; /* or null */
    uint64_t line;
    const char *caller;
    uint64_t phase;

    uint64_t idle_ns;
    const char *activity; /* that takes most of it */
    uint64_t activity_ns;
};

struct idle_result {
    struct set rows;
    bool has_bounds; /* without device times, a gap may have had work in it */
    bool has_holes;  /* rows were dropped */
};

extern const struct analyzer idle_analyzer;
