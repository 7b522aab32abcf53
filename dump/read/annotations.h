/*
 * The ranges, marks, steps, models and operators of one or more traces, in order of start, on the
 * time axis of rows.h. Memory follows the threads and what is open at one instant.
 */
#pragma once

#include "buffer/annotation.h"
#include "dump/base/map.h"
#include "dump/read/rows.h"

struct annotation {
    const struct trace *trace;
    /*
     * A range is ANNOTATION_RANGE if it was pushed, and ANNOTATION_BEGUN, whole, if any thread
     * could end it. Every step is ANNOTATION_STEP. No other kind of either is given out.
     */
    enum annotation_kind kind;
    bool is_unclosed; /* it is given the end of its trace */
    uint32_t label;
    uint32_t detail;
    uint32_t model;
    uint32_t depth;        /* the pushed ranges that are open on its thread */
    uint32_t trace_number; /* in its set */
    uint64_t tid;          /* of the thread that began it */
    uint64_t number;
    uint64_t step; /* the step that it began in, or 0 */
    uint64_t start_ns;
    uint64_t end_ns;
};

static inline bool annotation_is_range(const struct annotation *annotation)
{
    return annotation->kind == ANNOTATION_RANGE || annotation->kind == ANNOTATION_BEGUN;
}

static inline bool annotation_is_model(const struct annotation *annotation)
{
    return annotation->kind == ANNOTATION_MODEL_LOAD ||
           annotation->kind == ANNOTATION_MODEL_EXECUTION;
}

static inline const char *label_name(const struct trace *trace, uint64_t label)
{
    return label ? trace_label(trace, label) : "(no room for its name)";
}

static inline const char *annotation_name(const struct annotation *annotation)
{
    return annotation_is_model(annotation) ? trace_string(annotation->trace, annotation->model)
                                           : label_name(annotation->trace, annotation->label);
}

struct annotations {
    struct rows rows;
    struct stored_row ahead;
    bool has_ahead;
    struct vector batch; /* struct annotation: those that start in one nanosecond */
    size_t next;
    struct vector steps; /* for each trace, the step that it is in */
    struct map depths;   /* by trace and thread */
    struct vector ends;  /* a heap of {when a pushed range ends, its trace and thread} */
    bool tells_depths;   /* the caller sets it after opening */
    int error;
};

/* As rows_open(), rows_next() and rows_close(). */
void annotations_open(struct annotations *annotations, const struct trace_set *set);
const struct annotation *annotations_next(struct annotations *annotations);
int annotations_close(struct annotations *annotations);

/* What the totals tell, at any level. */
struct annotation_counts {
    uint64_t ranges;
    uint64_t marks;
    uint64_t steps;
    uint64_t models; /* loads and executions that the program has named */
    uint64_t operators;
    uint64_t unclosed; /* ranges, models and operators */
    uint64_t stray_ends;
    bool has_told_steps; /* which void those of executions */
};

struct annotation_counts annotations_count(const struct trace *trace);

/* The same with an exact `unclosed`, for which it may have to read the rows. */
struct annotation_counts annotations_count_exactly(const struct trace *trace);

static inline uint64_t annotations_dropped(const struct trace *trace)
{
    return trace->process.level >= LEVEL_CALLS
               ? trace->annotations - LESSER(trace->annotation_rows, trace->annotations)
               : 0;
}
