/* The files that are made from a trace, by the same code at exit and afterwards. */
#pragma once

#include "dump/base/json.h"
#include "dump/read/calls.h"
#include "dump/read/stacks.h"
#include "dump/read/totals.h"

#define CALLS_FILE "calls.csv"
#define DEVICE_FILE "device.csv"
#define STACKS_FILE "stacks.csv"
#define RANGES_FILE "ranges.csv"
#define OPERATORS_FILE "operators.csv"
#define TOTALS_FILE "totals.csv"
#define PROFILE_FILE "profile.json"

#define NO_DEADLINE UINT64_MAX

struct frame_place {
    const struct frame_names *names; /* of its trace */
    const char *symbol;
    const char *file;
    uint64_t line;
};

/* Adds what only the command can find of a native frame. */
typedef void frame_locator(const struct trace *trace, uint64_t frame, struct frame_place *place);

/* The records to write. Times count from the earliest origin among the traces. */
struct selection {
    const struct trace *traces;
    size_t count;
    progress_function *progress; /* or null */
    uint64_t from_ns;
    uint64_t to_ns;
    uint64_t min_duration_ns;
    uint64_t deadline_ns;  /* if not 0, a CSV file stops then, or at a pending SIGTERM or SIGINT */
    bool is_by_calls;      /* it takes the calls that start in it, and their work whenever it ran */
    const char *step_mark; /* for a timeline, or null */
    frame_locator *locate; /* for stacks, or null */
};

static inline struct selection selection_of_all(const struct trace *traces, size_t count,
                                                progress_function *progress)
{
    return (struct selection){traces, count, progress, .to_ns = UINT64_MAX};
}

static inline struct trace_set selection_traces(const struct selection *selection)
{
    return trace_set_of(selection->traces, selection->count, selection->progress);
}

/* Whatever overlaps the window is taken whole. */
ALWAYS_INLINE bool selection_admits(const struct selection *selection, uint64_t start_ns,
                                    uint64_t duration_ns)
{
    return start_ns <= selection->to_ns && start_ns + duration_ns >= selection->from_ns &&
           duration_ns >= selection->min_duration_ns;
}

ALWAYS_INLINE bool selection_admits_start(const struct selection *selection, uint64_t call_ns)
{
    return call_ns <= selection->to_ns &&
           (!selection->is_by_calls || call_ns >= selection->from_ns);
}

ALWAYS_INLINE bool selection_admits_span(const struct selection *selection,
                                         const struct device_span *span, uint64_t call_ns)
{
    return selection_admits_start(selection, call_ns) &&
           selection_admits(selection, selection->is_by_calls ? call_ns : span->start_ns,
                            span->duration_ns);
}

/* A call that never returned lasts as long as anyone asks. */
ALWAYS_INLINE bool selection_admits_row(const struct selection *selection, const struct row *row)
{
    return selection_admits_start(selection, row->start_ns) &&
           (selection_admits(selection, row->start_ns, row->duration_ns) || row_is_running(row));
}

/* -EINTR or -ETIME if it is time to stop, or else 0. */
int results_interruption(uint64_t deadline_ns);

/* Whether to read record `number`, counting from 1. A short file is never interrupted. */
ALWAYS_INLINE bool selection_goes_on(const struct selection *selection, struct out *out,
                                     uint64_t number)
{
    if (UNLIKELY(number % 65536 == 0) && selection->deadline_ns && !out->error)
        out->error = results_interruption(selection->deadline_ns);
    return !out->error;
}

/* Returns an error in reading. */
typedef int records_writer(struct out *out, const struct selection *selection);

/* With several traces, a last column names each row's. */
records_writer calls_write_csv;
records_writer device_write_csv;
records_writer stacks_write_csv;
records_writer ranges_write_csv;
records_writer operators_write_csv;

ALWAYS_INLINE char *put_comma(char *at)
{
    *at = ',';
    return at + 1;
}

/* A CSV field and its comma. */
ALWAYS_INLINE char *put_field(char *at, const struct call *call, enum field field)
{
    return put_comma(call_has(call, field) ? put_number(at, call_get(call, field, 0)) : at);
}

/* One JSON object. `totals` are those of this trace alone. */
void profile_write_json(struct json *json, const struct trace *trace, const struct totals *totals);

/* Whether the folder has every file; with `per_record`, also those that grow with the calls. */
bool results_exist(const struct trace *trace, bool per_record);

/* Whether CSV_AUTO leaves out files that the folder lacks. `why` then says how to get them. */
bool results_are_left_out(const struct trace *trace, struct out *why);

/*
 * Writes the files into the trace's folder, each under its final name only when it is whole, and
 * PROFILE_FILE last. One failure does not stop the others; `why` words the first. See draft.h for a
 * trace that has no end. One that was read only as a tail gets TOTALS_FILE alone, and -ETIME.
 *
 * The per-record files are left out with -E2BIG if they have too many rows for CSV_AUTO, and given
 * up with -EINTR at a blocked SIGTERM or SIGINT that is not ignored. The signal stays pending.
 */
int results_write(const struct trace *trace, progress_function *progress, struct out *why);

/* The same, but short of CSV_ON they are also given up, with -ETIME, at this monotonic time. */
int results_write_until(const struct trace *trace, progress_function *progress,
                        uint64_t deadline_ns, struct out *why);

/* TOTALS_FILE alone, for which the rows need not be known. */
int results_write_totals(const struct trace *trace);

/* STACKS_FILE alone. */
int results_write_stacks(const struct trace *trace, frame_locator *locate);

/* Removes them all, and their drafts. */
void results_remove(const struct folder *folder);
