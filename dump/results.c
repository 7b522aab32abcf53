/* Puts the result files into a trace's folder. */
#include "dump/results.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "dump/annotations.h"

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
        profile_write_json(out, selection->traces, &totals);
    out_text(out, "\n");
    totals_free(&totals);
    return error;
}

static bool has_device_time(const struct trace *trace)
{
    return trace->process.device_time;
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
    {STACKS_FILE, stacks_write_csv, LEVEL_STACKS, NULL},
    {RANGES_FILE, ranges_write_csv, LEVEL_CALLS, has_ranges},
    {OPERATORS_FILE, operators_write_csv, LEVEL_CALLS, has_operators},
    {PROFILE_FILE, write_profile, LEVEL_OFF, NULL},
};

static bool is_per_record(const struct file *file)
{
    return file->level >= LEVEL_CALLS;
}

static bool is_wanted(const struct file *file, const struct trace *trace, bool per_record)
{
    return trace->process.level >= file->level && (!file->applies || file->applies(trace)) &&
           (!is_per_record(file) || (per_record && trace->process.csv));
}

bool results_exist(const struct trace *trace, bool per_record)
{
    for (const struct file *file = files; file < files + COUNT_OF(files); file++)
        if (is_wanted(file, trace, per_record) && folder_file_size(&trace->folder, file->name) < 0)
            return false;
    return true;
}

static int write_file(const struct file *file, const struct selection *selection)
{
    const struct folder *folder = &selection->traces->folder;
    OUT_STRING(partial, NAME_MAX);
    out_format(&partial, ".%s.partial", file->name);
    folder_remove_file(folder, out_string(&partial));
    int fd = folder_open_file(folder, partial.data, O_WRONLY | O_CREAT | O_EXCL);
    if (fd < 0)
        return fd;
    struct out out;
    int error = out_open(&out, fd);
    if (!error) {
        out.spares_disk = is_per_record(file);
        error = file->write(&out, selection);
        int written = out_close(&out);
        error = error ? error : written;
    }
    if (close(fd) < 0 && !error)
        error = -errno;
    if (!error)
        error = folder_rename_file(folder, partial.data, file->name);
    if (error)
        folder_remove_file(folder, partial.data);
    return error;
}

int results_write(const struct trace *trace, progress_function *progress, struct out *why)
{
    struct selection selection = selection_of_all(trace, 1, progress);
    int first_error = 0;
    for (const struct file *file = files; file < files + COUNT_OF(files); file++) {
        int error = is_wanted(file, trace, true) ? write_file(file, &selection) : 0;
        if (error && is_per_record(file))
            folder_remove_file(&trace->folder, file->name); /* an older one would mislead */
        if (!error || first_error)
            continue;
        first_error = error;
        out_format(why, "skipped %s/%s: %s; the trace is kept, and 'acceltap %s' reads it",
                   trace->folder.path, file->name, error_words(error),
                   is_per_record(file) ? "export" : "report");
    }
    return first_error;
}
