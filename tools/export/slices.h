/* What the slices of a call and of its execution say. The caller sets their times and arrows. */
#pragma once

#include "tools/export/timeline.h"

/* Where the ids of each sort of text start. Directions are their own ids. */
enum {
    TEXT_FAILED = DIRECTION_COUNT,
    TEXT_UNFINISHED,
    TEXT_ABANDONED,
    TEXT_UNCLOSED,
    TEXT_LOAD,
    TEXT_EXECUTE,
    TEXT_PAUSED,
    TEXT_PARTLY_PAUSED,
    TEXT_FUNCTIONS,
    TEXT_UNFINISHED_FUNCTIONS = TEXT_FUNCTIONS + FUNCTION_LIMIT,
    TEXT_STRINGS = TEXT_UNFINISHED_FUNCTIONS + FUNCTION_LIMIT,
    TEXT_LABELS = TEXT_STRINGS + STRING_LIMIT + 1,
    TEXT_DESCRIPTIONS = TEXT_LABELS + LABEL_LIMIT + 1,      /* three parts of each */
    TEXT_LINES = TEXT_DESCRIPTIONS + 3 * (LABEL_LIMIT + 1), /* by stack */
    TEXT_STEPS = TEXT_LINES + STACK_LIMIT,
};

ALWAYS_INLINE struct text string_text(const struct trace *trace, uint64_t id)
{
    return (struct text){TEXT_STRINGS + LESSER(id, STRING_LIMIT), trace_string(trace, id)};
}

ALWAYS_INLINE struct argument *slice_add(struct slice *slice, enum key key, enum form form)
{
    struct argument *argument = &slice->arguments[slice->argument_count++];
    argument->key = key;
    argument->form = form;
    return argument;
}

/* A name may last only until the next slice is described. */
void slice_describe_call(struct slice *slice, const struct row *row, uint64_t id);

/* The slice's times are set. An `id` of 0 is left out. */
void slice_describe_execution(struct slice *slice, const struct row *row, uint64_t id,
                              enum category category);
