/* The traces that a command works on. */
#pragma once

#include "dump/read/rows.h"
#include "tools/base/containers.h"

struct inputs {
    struct trace *traces; /* by start */
    size_t count;
    struct vector paused; /* struct trace: see paused.h */
    size_t unreadable;    /* traces in a folder that were skipped, each with a message */
    bool has_searched;    /* some traces were found in a folder, not named one by one */
    struct set seen;      /* what need not be looked at again */

    const char *step_mark; /* from the command line, or null */
    struct inputs *whole;  /* if the traces are narrowed to a window: the same without it */
};

/* Adds the trace at `path`, or those in the folder, read as far as trace_peek(). Exits on failure.
 */
void inputs_find(struct inputs *inputs, const char *path, bool all_runs);

/*
 * Adds the traces of one run that are directly in `folder` and new since the last call, and never
 * exits. With a `host`, it passes over ranks whose folders are named for another.
 */
void inputs_find_run(struct inputs *inputs, const char *folder, const char *run);
void inputs_find_run_on(struct inputs *inputs, const char *folder, const char *run,
                        const char *host);

/* What inputs_find() advises where a folder holds several runs. */
extern const char *inputs_several_runs_advice;

void traces_sort_by_start(struct trace *traces, size_t count);

/* Of the traces from `first` on, keeps those of the newest run. Returns how many it left out. */
size_t inputs_keep_newest_run(struct inputs *inputs, size_t first);

/* Reads them, and says what is wrong with any. Returns false if one could not be read. */
bool inputs_load(struct inputs *inputs);

/* Both steps, for a command's operands. Says so if several traces are merged. Exits on failure. */
void inputs_open(struct inputs *inputs, char **paths, bool all_runs);

static inline const struct inputs *inputs_whole(const struct inputs *inputs)
{
    return inputs->whole ? inputs->whole : inputs;
}

/* Adds up a figure of each trace, such as one of these. */
uint64_t inputs_sum(const struct inputs *inputs, uint64_t (*figure)(const struct trace *trace));
uint64_t trace_keeps_calls(const struct trace *trace);
uint64_t trace_range_count(const struct trace *trace);
uint64_t trace_step_count(const struct trace *trace);

/* For whoever goes by stacks. */
void inputs_warn_of_missing_stacks(const struct inputs *inputs);

void inputs_free(struct inputs *inputs);

bool process_is_on_this_host(const struct process *process);

/* Says what is missing from a trace that has been loaded, if anything is. */
void trace_warn(const struct trace *trace);
