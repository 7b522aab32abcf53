/*
 * Guesses the roles, traits and flags that a trace lacks: all in a trace of 0.1.0, and in any trace
 * those of a function that no table has. Nothing else in the reader guesses them.
 */
#pragma once

#include "dump/read/trace.h"

/* Sets its role and traits. */
void legacy_describe_function(const struct trace *trace, struct trace_function *function);

/* A call together with those beneath it. */
struct legacy_call {
    struct trace_function function;
    enum direction direction;
    uint64_t bytes;
    uint64_t start_ns;
    uint64_t duration_ns;
    bool has_span;
    uint64_t span_start_ns;
    uint64_t span_ns;
};

/* FLAG_BLOCKS and FLAG_PAGEABLE, for a trace whose process lacks `has_facts`. */
unsigned legacy_call_flags(const struct trace *trace, const struct legacy_call *call);
