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

void *real_dwarf_begin(int fd, int command) __asm__("__real_dwarf_begin");
void *rationed_dwarf_begin(int fd, int command) __asm__("__wrap_dwarf_begin");

/*
 * The reader keeps each module's lines for good. Mutations give an installed library ever new paths
 * under its build id, and each would take megabytes.
 */
void *rationed_dwarf_begin(int fd, int command)
{
    static int left = 8;
    void *dwarf = left ? real_dwarf_begin(fd, command) : NULL;
    left -= dwarf != NULL;
    return dwarf;
}

static void discard(struct out *out)
{
    out_flush(out);
    require(!out->error && ftruncate(out->fd, 0) == 0 && lseek(out->fd, 0, SEEK_SET) == 0,
            "emptying the output");
    out->flushed = 0;
}

/* Returns the number of lines written, and starts afresh. */
static NOT_TRACED uint64_t check_text(struct out *out)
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
    discard(out);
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

/* One trace, and where its output goes. */
struct reading {
    struct out *out;
    struct trace *trace;
    struct inputs inputs;
    struct selection all;
    uint64_t choice; /* what is left of it */
};

static uint64_t choose(struct reading *reading, uint64_t count)
{
    uint64_t chosen = reading->choice % count;
    reading->choice /= count;
    return chosen;
}

static void write_view(struct reading *reading)
{
    const struct view *view = views[choose(reading, VIEW_COUNT)];
    uint64_t format = choose(reading, 3);
    OUT_STRING(why, MESSAGE_SIZE);
    struct analysis analysis;
    analysis_open(&analysis, &reading->inputs);
    struct view_request request = {&analysis, {{"*e", "*a*", "*"}}, .why = &why};
    struct table table = {0};
    bool is_wanted = view_want(view, &request) == 0;
    /* It makes the stream resolve more, which would hide a need that the view forgot to state. */
    if (choose(reading, 2))
        analysis_want(&analysis, &checker, NULL);
    if (analysis_run(&analysis) == 0 && is_wanted && view->table(&request, &table) == 0) {
        if (format == 0)
            render_text(reading->out, &table, 120);
        else
            render_data(reading->out, &table, format == 1);
    }
    vector_free(&table.cells);
    analysis_close(&analysis);
}

static void write_summary(struct reading *reading)
{
    summary_write(reading->out, &reading->inputs, &(struct subject){.path = "trace"});
}

static void write_page(struct reading *reading)
{
    struct analysis analysis;
    analysis_open(&analysis, &reading->inputs);
    html_write(reading->out, &(struct view_request){&analysis, .is_for_page = true},
               &(struct subject){.path = "trace"});
    analysis_close(&analysis);
}

static void write_profile(struct reading *reading)
{
    struct totals totals;
    if (totals_merge(&totals, reading->trace, 1) == 0)
        profile_write_json(&(struct json){.out = reading->out}, reading->trace, &totals);
    totals_free(&totals);
    near_names_write(reading->out, &reading->inputs, "decode");
}

static void write_calls(struct reading *reading)
{
    int error = calls_write_csv(reading->out, &reading->all);
    require(check_text(reading->out) == 1 + reading->trace->rows || error, "one line for each row");
}

static void write_export(struct reading *reading)
{
    static int (*const writers[])(struct out * out, const struct selection *selection) = {
        device_write_csv, stacks_write_csv, ranges_write_csv, operators_write_csv,
        folded_write,     chrome_write,     perfetto_write};
    uint64_t chosen = choose(reading, COUNT_OF(writers));
    writers[chosen](reading->out, &reading->all);
    if (writers[chosen] == perfetto_write)
        discard(reading->out);
}

/* Those that stand for many outputs have more turns. The page is slow, and is mostly its views. */
static void write_one_output(struct trace *trace, uint64_t choice)
{
    static const struct {
        void (*write)(struct reading *reading);
        unsigned turns;
    } outputs[] = {{write_view, 28}, {write_export, 21}, {write_summary, 8},
                   {write_calls, 3}, {write_profile, 2}, {write_page, 2}};
    static struct out out;
    if (!out.data) {
        require(out_open(&out, memfd_create("out", 0)) == 0 && out.fd >= 0, "opening the output");
        out.is_terminal = true;
    }
    struct reading reading = {
        &out, trace, {.traces = trace, .count = 1}, selection_of_all(trace, 1, NULL), choice};
    unsigned turns = 0;
    for (size_t i = 0; i < COUNT_OF(outputs); i++)
        turns += outputs[i].turns;
    size_t chosen = 0;
    for (uint64_t turn = choose(&reading, turns); turn >= outputs[chosen].turns; chosen++)
        turn -= outputs[chosen].turns;
    outputs[chosen].write(&reading);
    check_text(&out);
}

void fuzz_read(const struct folder *folder, uint64_t choice)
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
        write_one_output(&trace, choice);
    trace_free(&trace);
}
