/* Puts the result files into a trace's folder. */
#include "dump/results/results.h"

#include <errno.h>
#include <signal.h>

#include "dump/base/draft.h"
#include "dump/base/shell.h"
#include "dump/read/annotations.h"

/* In all per-record files together: about a second of writing, and up to a gigabyte. */
#define AUTO_ROW_LIMIT 10000000

/* No row of these files is shorter. */
#define SHORTEST_CALL_ROW 40
#define SHORTEST_DEVICE_ROW 24

static int write_totals(struct out *out, const struct selection *selection)
{
    struct totals totals;
    struct table table = {0};
    int error = totals_merge(&totals, selection->traces, 1);
    if (!error)
        error = totals_table(&totals, &table);
    if (!error)
        table_write_csv(out, &table);
    vector_free(&table.cells);
    totals_free(&totals);
    return error;
}

static int write_calls(struct out *out, const struct selection *selection)
{
    bool may_fit = file_system_room(out->fd) / SHORTEST_CALL_ROW >= selection->traces->rows;
    return may_fit ? calls_write_csv(out, selection) : -ENOSPC;
}

static int write_device(struct out *out, const struct selection *selection)
{
    bool may_fit = file_system_room(out->fd) / SHORTEST_DEVICE_ROW >= selection->traces->span_rows;
    return may_fit ? device_write_csv(out, selection) : -ENOSPC;
}

static int write_profile(struct out *out, const struct selection *selection)
{
    struct totals totals;
    int error = totals_merge(&totals, selection->traces, 1);
    if (!error)
        profile_write_json(&(struct json){.out = out}, selection->traces, &totals);
    out_text(out, "\n");
    totals_free(&totals);
    return error;
}

static bool has_device_time(const struct trace *trace)
{
    return trace->process.device_time;
}

static bool has_stacks(const struct trace *trace)
{
    return trace_keeps_stacks(trace);
}

static bool has_ranges(const struct trace *trace)
{
    struct annotation_counts counts = annotations_count(trace);
    return counts.ranges || counts.marks;
}

static bool has_operators(const struct trace *trace)
{
    return annotations_count(trace).operators;
}

static const struct file {
    const char *name;
    records_writer *write;
    enum level level;                           /* the lowest that has it */
    bool (*applies)(const struct trace *trace); /* or null */
} files[] = {
    {TOTALS_FILE, write_totals, LEVEL_OFF, NULL},
    {CALLS_FILE, write_calls, LEVEL_CALLS, NULL},
    {DEVICE_FILE, write_device, LEVEL_CALLS, has_device_time},
    {STACKS_FILE, stacks_write_csv, LEVEL_CALLS, has_stacks},
    {RANGES_FILE, ranges_write_csv, LEVEL_CALLS, has_ranges},
    {OPERATORS_FILE, operators_write_csv, LEVEL_CALLS, has_operators},
    {PROFILE_FILE, write_profile, LEVEL_OFF, NULL},
};

static bool is_per_record(const struct file *file)
{
    return file->level >= LEVEL_CALLS;
}

static uint64_t count_rows(const struct trace *trace)
{
    return trace->rows + trace->span_rows + trace->annotation_rows;
}

static bool wants_records(const struct trace *trace)
{
    return trace->process.csv == CSV_ON ||
           (trace->process.csv == CSV_AUTO && count_rows(trace) <= AUTO_ROW_LIMIT);
}

static bool is_wanted(const struct file *file, const struct trace *trace, bool per_record)
{
    return trace->process.level >= file->level && (!file->applies || file->applies(trace)) &&
           (!is_per_record(file) || per_record);
}

static bool all_exist(const struct trace *trace, bool per_record)
{
    for (const struct file *file = files; file < files + COUNT_OF(files); file++)
        if (is_wanted(file, trace, per_record) && !draft_is_final(&trace->folder, file->name))
            return false;
    return true;
}

bool results_exist(const struct trace *trace, bool per_record)
{
    return all_exist(trace, per_record && wants_records(trace));
}

static void advise_export(struct out *why, const struct trace *trace)
{
    out_text(why, "; to write the per-record files, run: acceltap export --files ");
    shell_write_path(why, trace->folder.path);
}

bool results_are_left_out(const struct trace *trace, struct out *why)
{
    if (trace->process.csv != CSV_AUTO || wants_records(trace) || all_exist(trace, true))
        return false;
    out_format(why,
               "skipped " CALLS_FILE
               ": the trace has %lu rows, and ACCELTAP_CSV=auto stops at %d million",
               count_rows(trace), AUTO_ROW_LIMIT / 1000000);
    advise_export(why, trace);
    return true;
}

int results_interruption(uint64_t deadline_ns)
{
    static const int numbers[] = {SIGTERM, SIGINT};
    sigset_t pending;
    sigemptyset(&pending);
    sigpending(&pending);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction action;
        /* A signal that is blocked stays pending even if it is ignored. */
        if (sigismember(&pending, numbers[i]) == 1 && sigaction(numbers[i], NULL, &action) == 0 &&
            action.sa_handler != SIG_IGN)
            return -EINTR;
    }
    return clock_monotonic_ns() >= deadline_ns ? -ETIME : 0;
}

static int write_file(const struct file *file, const struct selection *selection)
{
    const struct trace *trace = selection->traces;
    struct draft draft;
    int error = draft_open(&draft, &trace->folder, file->name);
    if (error)
        return error;
    struct out out;
    error = out_open(&out, draft.fd);
    if (!error) {
        out.spares_disk = is_per_record(file);
        error = file->write(&out, selection);
        int written = out_close(&out);
        error = error ? error : written;
    }
    return draft_close(&draft, error, trace->has_end);
}

static void explain(struct out *why, const struct trace *trace, const struct file *file, int error)
{
    if (error == -EINTR || error == -ETIME) {
        out_format(why, "skipped %s: %s", file->name,
                   error == -EINTR ? "a signal interrupted it" : "there was no time");
        advise_export(why, trace);
        return;
    }
    out_format(why, "skipped %s/%s: %s; the trace is kept, and 'acceltap %s' reads it",
               trace->folder.path, file->name, error_words(error),
               is_per_record(file) ? "export" : "report");
}

static int write_from_tail(const struct trace *trace, struct out *why)
{
    int error = results_write_totals(trace);
    if (error) {
        explain(why, trace, &files[0], error);
        return error;
    }
    out_format(why,
               "wrote only " TOTALS_FILE
               ": the trace is too long to read now; for the rest, run: acceltap %s ",
               trace->process.csv == CSV_OFF ? "recover" : "export --files");
    shell_write_path(why, trace->folder.path);
    return -ETIME;
}

int results_write_until(const struct trace *trace, progress_function *progress,
                        uint64_t deadline_ns, struct out *why)
{
    if (!trace->has_end && draft_is_final(&trace->folder, TOTALS_FILE))
        return 0;
    if (trace->tail_size)
        return write_from_tail(trace, why);
    struct selection selection = selection_of_all(trace, 1, progress);
    selection.deadline_ns = trace->process.csv == CSV_ON ? NO_DEADLINE : deadline_ns;
    int stop = clock_monotonic_ns() >= selection.deadline_ns ? -ETIME : 0;
    int first_error = 0;
    for (const struct file *file = files; file < files + COUNT_OF(files); file++) {
        int error = 0;
        if (is_wanted(file, trace, wants_records(trace)))
            error = stop && is_per_record(file) ? stop : write_file(file, &selection);
        stop = error == -EINTR || error == -ETIME ? error : stop;
        /* Older ones would mislead. */
        if (error && is_per_record(file) && trace->has_late_calls)
            folder_remove_file(&trace->folder, file->name);
        if (trace->has_end)
            draft_remove_incomplete(&trace->folder, file->name);
        if (error && !first_error)
            explain(why, trace, file, first_error = error);
    }
    return !first_error && results_are_left_out(trace, why) ? -E2BIG : first_error;
}

int results_write(const struct trace *trace, progress_function *progress, struct out *why)
{
    return results_write_until(trace, progress, NO_DEADLINE, why);
}

int results_write_totals(const struct trace *trace)
{
    struct selection selection = selection_of_all(trace, 1, NULL);
    return write_file(&files[0], &selection);
}

int results_write_stacks(const struct trace *trace, frame_locator *locate)
{
    struct selection selection = selection_of_all(trace, 1, NULL);
    selection.locate = locate;
    return write_file(&(struct file){.name = STACKS_FILE, stacks_write_csv, LEVEL_CALLS},
                      &selection);
}

void results_remove(const struct folder *folder)
{
    for (const struct file *file = files + COUNT_OF(files); file-- > files;) {
        folder_remove_file(folder, file->name);
        draft_remove_partials(folder, file->name);
    }
}
