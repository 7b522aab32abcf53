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

struct promises {
    uint64_t rows;
    int64_t open_scopes;
};

static bool check_batch(const struct task *task, const struct batch *batch)
{
    struct promises *promises = task->state;
    size_t spans = 0;
    BATCH_EACH (call, batch) {
        require(!call->id || call->id == ++promises->rows, "each row once");
        spans += call->span_count;
    }
    require(spans == VECTOR_COUNT(batch->spans, struct device_span), "a call for each span");
    VECTOR_EACH (const struct scope_event, event, batch->events)
        promises->open_scopes += (event->change == SCOPE_OPENS) - (event->change == SCOPE_CLOSES);
    require(!batch->is_last || !promises->open_scopes, "an end for each scope");
    return true;
}

static void check_end(const struct task *task, void *unused)
{
    const struct promises *promises = task->state;
    require(promises->rows <= task->part->processes->trace->rows,
            "no more rows than the trace has");
}

static const struct analyzer checker = {NEEDS_OUTER_CALLS | NEEDS_SCOPES, GROUP_NONE,
                                        sizeof(struct promises), .see = check_batch,
                                        .merge = check_end};

static void write_views(struct out *out, const struct inputs *inputs)
{
    OUT_STRING(why, MESSAGE_SIZE);
    struct analysis analysis;
    analysis_open(&analysis, inputs);
    struct view_request request = {&analysis, {{"*e", "*a*", "*"}}, .why = &why};
    bool is_wanted[VIEW_COUNT];
    for (size_t i = 0; i < VIEW_COUNT; i++)
        is_wanted[i] = view_want(views[i], &request) == 0;
    analysis_want(&analysis, &checker, NULL);
    int error = analysis_run(&analysis);
    for (size_t i = 0; i < VIEW_COUNT && !error; i++) {
        struct table table = {0};
        if (is_wanted[i] && views[i]->table(&request, &table) == 0) {
            render_text(out, &table, 120);
            render_data(out, &table, true);
            render_data(out, &table, false);
        }
        vector_free(&table.cells);
    }
    analysis_close(&analysis);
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
        profile_write_json(&(struct json){.out = &out}, trace, &totals);
    totals_free(&totals);
    struct inputs inputs = {.traces = trace, .count = 1};
    summary_write(&out, &inputs, &(struct subject){.path = "trace"});
    struct analysis analysis;
    analysis_open(&analysis, &inputs);
    html_write(&out, &(struct view_request){&analysis, .is_for_page = true},
               &(struct subject){.path = "trace"});
    analysis_close(&analysis);
    write_views(&out, &inputs);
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
