/* One pass over the traces, which feeds every analyzer that is wanted. */
#pragma once

#include "tools/input/recorded.h"
#include "tools/stream/part.h"

/* What must be resolved. The members of struct operation say which need which. */
enum needs {
    NEEDS_SPANS = 1,
    NEEDS_SCOPES = 2,
    NEEDS_NESTING = 4,
    NEEDS_WAITS = 8 | NEEDS_SPANS | NEEDS_NESTING,
    NEEDS_OUTER_CALLS = 16 | NEEDS_WAITS,
    NEEDS_RECORDS = 32,
    NEEDS_LOOP = 256,         /* see struct traced_process */
    NEEDS_WHOLE_TRACES = 512, /* even if they are narrowed: it keeps to the `window` by itself */
    NEEDS_EFFORT = NEEDS_SPANS | NEEDS_NESTING,
};

struct analysis;

/* What an analyzer's functions are given for one part. */
struct task {
    const struct analysis *analysis;
    const struct part *part;
    const void *options;
    void *state; /* zeroed at first */
};

/*
 * Parts are analysed side by side, each with a state of its own, and merged one at a time and in
 * order. A state sees its batches in order, but on any thread. Only `see` is required.
 */
struct analyzer {
    unsigned needs;
    enum grouping grouping;
    size_t state_size;
    size_t result_size; /* it starts zeroed too */
    void (*start)(const struct task *task);
    /* False if it needs no more. */
    bool (*see)(const struct task *task, const struct batch *batch);
    /* Also frees what the state holds. */
    void (*merge)(const struct task *task, void *result);
    /* After the last part. */
    void (*finish)(const struct analysis *analysis, void *result);
    void (*release)(void *result);
};

#define ANALYZER_LIMIT 24

struct analysis {
    const struct inputs *inputs;
    const struct inputs *window; /* the same traces narrowed, for NEEDS_WHOLE_TRACES; or null */
    struct recorded recorded;
    bool is_job;   /* of several ranks */
    bool is_quiet; /* it shows no progress */
    size_t count;
    struct wanted_analyzer {
        const struct analyzer *analyzer;
        const void *options;
        void *result;
    } wanted[ANALYZER_LIMIT];
};

void analysis_open(struct analysis *analysis, const struct inputs *inputs);

/* One that is wanted twice runs once, with the first options that are not null. */
void analysis_want(struct analysis *analysis, const struct analyzer *analyzer, const void *options);

/* Returns an error in reading. */
int analysis_run(struct analysis *analysis);

/* Null for an analyzer that was not wanted. */
void *analysis_result(const struct analysis *analysis, const struct analyzer *analyzer);

void analysis_close(struct analysis *analysis);

/* All of the above for one analyzer that leaves no result. */
int analysis_run_alone(const struct inputs *inputs, const struct analyzer *analyzer,
                       const void *options, bool is_quiet);
