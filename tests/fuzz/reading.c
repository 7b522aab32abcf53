/* Reads a trace as the commands do, and checks what must hold for any trace. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "dump/results/results.h"
#include "tests/fuzz/fuzz.h"
#include "tools/base/render.h"
#include "tools/export/formats.h"
#include "tools/html/page.h"
#include "tools/input/near_names.h"
#include "tools/summary/summary.h"
#include "tools/views/views.h"

static struct folder scratch;

static void remove_scratch(void)
{
    scratch_remove(&scratch);
}

struct folder *fuzz_folder(void)
{
    if (!scratch.path[0]) {
        scratch_create(&scratch);
        require(atexit(remove_scratch) == 0 && setenv("NO_COLOR", "1", 1) == 0, "setting up");
    }
    return &scratch;
}

int fuzz_file(const struct folder *folder, const char *name)
{
    /* Not O_TRUNC, after which ext4 writes the file to disk at close(). */
    folder_remove_file(folder, name);
    int fd = folder_open_file(folder, name, O_WRONLY | O_CREAT | O_EXCL);
    require(fd >= 0, "making a file");
    return fd;
}

/* Returns the number of lines written, and starts afresh. */
static uint64_t check_text(struct out *out)
{
    static char text[64 * KIB];
    out_flush(out);
    uint64_t lines = 0;
    ssize_t size = 0;
    for (uint64_t at = 0; (size = file_read(out->fd, text, sizeof(text), at)) > 0; at += size) {
        require_printable(text, (size_t)size);
        for (ssize_t i = 0; i < size; i++)
            lines += text[i] == '\n';
    }
    require(ftruncate(out->fd, 0) == 0 && lseek(out->fd, 0, SEEK_SET) == 0, "emptying a file");
    return lines;
}

/* A view ends the command on a trace of a lower level than it needs. */
static enum level level_for(size_t view)
{
    if (view == VIEW_FUNCTION || view == VIEW_THREAD || view == VIEW_RANGE)
        return LEVEL_OFF;
    return view == VIEW_CALLER ? LEVEL_STACKS : LEVEL_CALLS;
}

static void write_views(struct out *out, const struct inputs *inputs)
{
    for (size_t view = 0; view < VIEW_COUNT; view++) {
        struct table table = {0};
        if (inputs->traces->process.level >= level_for(view) &&
            view_builders[view](inputs, &table) == 0) {
            render_text(out, &table, 120);
            render_json(out, &table);
            table_write_csv(out, &table);
        }
        vector_free(&table.cells);
    }
}

static void check_step(void *context, const struct step *step)
{
    uint64_t *calls = context;
    require(step->effort.calls <= *calls, "no call in two steps");
    *calls -= step->effort.calls;
}

/* Not through the view, which ends the command if a name matches nothing. */
static void follow_steps(const struct inputs *inputs)
{
    uint64_t calls = inputs->traces->rows;
    int64_t open = 0;
    struct steps steps;
    steps_open(&steps, inputs->traces, 1, (struct step_names){{"*e", "*a*", "*"}}, check_step,
               &calls);
    struct scoped_rows rows;
    scoped_rows_open(&rows, inputs->traces, 1, NULL);
    for (const struct scoped_row *each; (each = scoped_rows_next(&rows));) {
        open += (each->event == SCOPED_OPEN) - (each->event == SCOPED_CLOSE);
        steps_note(&steps, each);
    }
    require(open == 0, "an end for each scope");
    steps_close(&steps);
    scoped_rows_close(&rows);
}

static void write_everything(struct trace *trace)
{
    struct out out;
    require(out_open(&out, memfd_create("out", 0)) == 0 && out.fd >= 0, "opening the output");
    out.is_terminal = true;
    struct selection all = selection_of_all(trace, 1, NULL);
    int error = calls_write_csv(&out, &all);
    require(check_text(&out) == 1 + trace->rows || error, "one line for each row");

    struct totals totals;
    if (totals_merge(&totals, trace, 1) == 0)
        profile_write_json(&out, trace, &totals);
    totals_free(&totals);
    struct inputs inputs = {.traces = trace, .count = 1};
    summary_write(&out, &inputs, &(struct subject){.path = "trace"});
    html_write(&out, &inputs, &(struct subject){.path = "trace"});
    write_views(&out, &inputs);
    follow_steps(&inputs);
    near_names_write(&out, &inputs, "decode");
    device_write_csv(&out, &all);
    stacks_write_csv(&out, &all);
    ranges_write_csv(&out, &all);
    operators_write_csv(&out, &all);
    folded_write(&out, &all);
    chrome_write(&out, &all);
    check_text(&out);
    perfetto_write(&out, &all);
    require(out_close(&out) == 0, "writing the output");
    close(out.fd);
}

void fuzz_read(const struct folder *folder)
{
    struct trace trace;
    OUT_STRING(why, MESSAGE_SIZE);
    int error = trace_peek(&trace, folder->path, &why);
    /* An input must not lead us out of our own folder. */
    if (!error)
        error = trace_load(&trace, !trace.process.live_is_elsewhere, &why);
    if (error)
        require(why.size, "a reason for each refusal");
    else
        write_everything(&trace);
    trace_free(&trace);
}
