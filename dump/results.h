/* The files that are made from a trace, by the same code at exit and afterwards. */
#pragma once

#include "dump/rows.h"
#include "dump/totals.h"

#define CALLS_FILE "calls.csv"
#define DEVICE_FILE "device.csv"
#define STACKS_FILE "stacks.csv"
#define RANGES_FILE "ranges.csv"
#define OPERATORS_FILE "operators.csv"
#define TOTALS_FILE "totals.csv"
#define PROFILE_FILE "profile.json"

/* The records to write. Times count from the earliest origin among the traces. */
struct selection {
    const struct trace *traces;
    size_t count;
    progress_function *progress; /* or null */
    uint64_t from_ns;
    uint64_t to_ns;
    uint64_t min_duration_ns;
};

static inline struct selection selection_of_all(const struct trace *traces, size_t count,
                                                progress_function *progress)
{
    return (struct selection){traces, count, progress, 0, UINT64_MAX, 0};
}

/* Whatever overlaps the window is taken whole. */
ALWAYS_INLINE bool selection_admits(const struct selection *selection, uint64_t start_ns,
                                    uint64_t duration_ns)
{
    return start_ns <= selection->to_ns && start_ns + duration_ns >= selection->from_ns &&
           duration_ns >= selection->min_duration_ns;
}

/* A call that never returned lasts as long as anyone asks. */
ALWAYS_INLINE bool selection_admits_row(const struct selection *selection, const struct row *row)
{
    return selection_admits(selection, row->start_ns, row->duration_ns) ||
           (row->start_ns <= selection->to_ns && row_is_running(row));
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
void profile_write_json(struct out *out, const struct trace *trace, const struct totals *totals);

/* Whether the folder has every file; with `per_record`, also those that grow with the calls. */
bool results_exist(const struct trace *trace, bool per_record);

/*
 * Writes the files into the trace's folder, each under its final name only when it is whole, and
 * PROFILE_FILE last. One failure does not stop the others; `why` words the first.
 */
int results_write(const struct trace *trace, progress_function *progress, struct out *why);
