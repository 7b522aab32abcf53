/* Puts the result files into a trace's folder. */
#include "dump/results.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* No row of calls.csv is shorter. */
#define SHORTEST_ROW 40

struct job {
    const struct trace *trace;
    struct totals totals;
    progress_function *progress;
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
    if (file_system_room(out->fd) / SHORTEST_ROW < job->trace->rows)
        return -ENOSPC;
    return calls_write_csv(out, job->trace, 1, job->progress);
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

int results_write(const struct trace *trace, progress_function *progress, struct out *why)
{
    static const struct {
        const char *name;
        int (*fill)(struct out *out, const struct job *job);
    } files[] = {
        {TOTALS_FILE, write_totals}, {CALLS_FILE, write_calls}, {PROFILE_FILE, write_profile}};

    struct job job = {.trace = trace, .progress = progress};
    int merged = totals_merge(&job.totals, trace, 1);
    int first_error = 0;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        bool is_calls = files[i].fill == write_calls;
        if (is_calls && (trace->process.level < LEVEL_CALLS || !trace->process.csv))
            continue;
        int error = merged ? merged : write_file(&job, files[i].name, files[i].fill);
        if (error && is_calls)
            folder_remove_file(&trace->folder, CALLS_FILE); /* an older one would mislead */
        if (!error || first_error)
            continue;
        first_error = error;
        out_format(why, "skipped %s/%s: %s; the trace is kept, and 'acceltap %s' reads it",
                   trace->folder.path, files[i].name, error_words(error),
                   is_calls ? "export" : "report");
    }
    totals_free(&job.totals);
    return first_error;
}
