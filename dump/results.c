/* Puts the result files into a trace's folder. */
#include "dump/results.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "dump/annotations.h"

/* No row of these files is shorter. */
#define SHORTEST_CALL_ROW 40
#define SHORTEST_DEVICE_ROW 24

struct job {
    const struct trace *trace;
    struct totals totals;
    struct selection selection;
};

static int write_totals(struct out *out, const struct job *job)
{
    struct table table;
    int error = totals_table(&job->totals, &table);
    if (!error)
        table_write_csv(out, &table);
    vector_free(&table.cells);
    return error;
}

static int write_calls(struct out *out, const struct job *job)
{
    out->spares_disk = true;
    if (file_system_room(out->fd) / SHORTEST_CALL_ROW < job->trace->rows)
        return -ENOSPC;
    return calls_write_csv(out, &job->selection);
}

static int write_device(struct out *out, const struct job *job)
{
    out->spares_disk = true;
    if (file_system_room(out->fd) / SHORTEST_DEVICE_ROW < job->trace->span_rows)
        return -ENOSPC;
    return device_write_csv(out, &job->selection);
}

static int write_stacks(struct out *out, const struct job *job)
{
    out->spares_disk = true;
    return stacks_write_csv(out, &job->selection);
}

static int write_ranges(struct out *out, const struct job *job)
{
    out->spares_disk = true;
    return ranges_write_csv(out, &job->selection);
}

static int write_operators(struct out *out, const struct job *job)
{
    out->spares_disk = true;
    return operators_write_csv(out, &job->selection);
}

static int write_profile(struct out *out, const struct job *job)
{
    profile_write_json(out, job->trace, &job->totals);
    out_text(out, "\n");
    return 0;
}

static int write_file(const struct job *job, const char *name,
                      int (*fill)(struct out *out, const struct job *job))
{
    const struct folder *folder = &job->trace->folder;
    OUT_STRING(partial, NAME_MAX);
    out_format(&partial, ".%s.partial", name);
    folder_remove_file(folder, out_string(&partial));
    int fd = folder_open_file(folder, partial.data, O_WRONLY | O_CREAT | O_EXCL);
    if (fd < 0)
        return fd;
    struct out out;
    int error = out_open(&out, fd);
    if (!error) {
        error = fill(&out, job);
        int written = out_close(&out);
        error = error ? error : written;
    }
    if (close(fd) < 0 && !error)
        error = -errno;
    if (!error)
        error = folder_rename_file(folder, partial.data, name);
    if (error)
        folder_remove_file(folder, partial.data);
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
    int (*fill)(struct out *out, const struct job *job);
    enum level level; /* the lowest that has it; from LEVEL_CALLS on it is a per-record file */
    bool (*applies)(const struct trace *trace); /* or null */
} files[] = {
    {TOTALS_FILE, write_totals, LEVEL_OFF, NULL},
    {CALLS_FILE, write_calls, LEVEL_CALLS, NULL},
    {DEVICE_FILE, write_device, LEVEL_CALLS, has_device_time},
    {STACKS_FILE, write_stacks, LEVEL_STACKS, NULL},
    {RANGES_FILE, write_ranges, LEVEL_CALLS, has_ranges},
    {OPERATORS_FILE, write_operators, LEVEL_CALLS, has_operators},
    {PROFILE_FILE, write_profile, LEVEL_OFF, NULL},
};

static bool is_wanted(const struct file *file, const struct trace *trace, bool per_record)
{
    return trace->process.level >= file->level && (!file->applies || file->applies(trace)) &&
           (file->level < LEVEL_CALLS || (per_record && trace->process.csv));
}

bool results_exist(const struct trace *trace, bool per_record)
{
    for (const struct file *file = files; file < files + COUNT_OF(files); file++)
        if (is_wanted(file, trace, per_record) && folder_file_size(&trace->folder, file->name) < 0)
            return false;
    return true;
}

int results_write(const struct trace *trace, progress_function *progress, struct out *why)
{
    struct job job = {.trace = trace, .selection = selection_of_all(trace, 1, progress)};
    int merged = totals_merge(&job.totals, trace, 1);
    int first_error = 0;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        bool is_per_record = files[i].level >= LEVEL_CALLS;
        if (!is_wanted(&files[i], trace, true))
            continue;
        int error = merged ? merged : write_file(&job, files[i].name, files[i].fill);
        if (error && is_per_record)
            folder_remove_file(&trace->folder, files[i].name); /* an older one would mislead */
        if (!error || first_error)
            continue;
        first_error = error;
        out_format(why, "skipped %s/%s: %s; the trace is kept, and 'acceltap %s' reads it",
                   trace->folder.path, files[i].name, error_words(error),
                   is_per_record ? "export" : "report");
    }
    totals_free(&job.totals);
    return first_error;
}
