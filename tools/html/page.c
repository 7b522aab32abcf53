/* Puts the data, as one JSON object, into the page. tools/html/data.d.ts describes that object. */
#include "tools/html/page.h"

#include "tools/html/json.h"
#include "tools/html/series.h"
#include "tools/html/shapes.h"
#include "tools/html/tables.h"

/* Under 2 MB, with room for the last row of the last table. */
#define PAGE_ROOM 1900000
#define SUMMARY_ROOM (16 * KIB)
#define DATA_MARK "{/* data */}"

extern const char html_template[];

static const char *json_bool(bool value)
{
    return value ? "true" : "false";
}

static void write_run(struct out *out, const struct evidence *evidence)
{
    const struct inputs *inputs = evidence->inputs;
    const struct process *first = &inputs->traces[0].process;
    uint64_t rows = 0;
    uint64_t missing_rows = 0;
    uint64_t untimed = 0;
    bool knows_wall = true;
    bool has_one_host = true;
    for (const struct trace *trace = inputs->traces; trace < inputs->traces + inputs->count;
         trace++) {
        rows += LESSER(trace->rows, trace->calls);
        missing_rows += trace_missing_rows(trace);
        untimed += trace_uncollected(trace);
        knows_wall &= trace_knows_wall(trace);
        has_one_host &= strcmp(trace->process.host, first->host) == 0;
    }
    out_text(out, "\"version\":\"" ACCELTAP_VERSION "\",\"program\":");
    json_name(out, first->program);
    out_text(out, ",\"host\":");
    json_name(out, first->host);
    out_format(out, ",\"has_one_host\":%s,\"processes\":%zu,\"start_unix_ms\":%lu,\n",
               json_bool(has_one_host), inputs->count,
               traces_origin_unix_ns(inputs->traces, inputs->count) / 1000000);
    out_format(out, "\"wall_ns\":%lu,\"knows_wall\":%s,\"has_device_time\":%s,\n",
               inputs_wall_ns(inputs), json_bool(knows_wall),
               json_bool(evidence->totals.has_device_time));
    out_format(out, "\"knows_calls\":%s,\"missing_rows\":%lu,", json_bool(evidence->knows_calls),
               missing_rows);
    out_format(out, "\"calls\":%lu,\"rows\":%lu,\"failed\":%lu,\"untimed\":%lu,\n", evidence->calls,
               rows, evidence->failed, untimed);
}

static void write_summary(struct out *out, const struct evidence *evidence,
                          const struct subject *subject)
{
    OUT_STRING(summary, SUMMARY_ROOM + 2);
    summary_write_evidence(&summary, evidence, subject);
    out_text(out, "\"summary\":");
    json_text(out, out_string(&summary), SUMMARY_ROOM);
    out_text(out, ",\n");
}

static void write_wall(struct out *out, const struct activity *activity)
{
    out_text(out, "\"wall\":{");
    if (activity->has_launch)
        out_format(out, "\"first_launch_ns\":%lu,", activity->first_launch_ns);
    out_text(out, "\"before_ns\":");
    json_categories(out, activity->before_ns);
    out_text(out, ",\"after_ns\":");
    json_categories(out, activity->after_ns);
    out_text(out, "},\n");
}

static void write_pauses(struct out *out, struct axis axis)
{
    uint64_t paused_ns[BIN_COUNT] = {0};
    uint64_t recorded_ns[BIN_COUNT] = {0};
    bins_spread(paused_ns, axis, 0, axis.wall_ns, axis.wall_ns);
    bins_cover(recorded_ns, axis, &(uint64_t){0}, 0, axis.wall_ns);
    for (size_t bin = 0; bin < BIN_COUNT; bin++)
        paused_ns[bin] -= recorded_ns[bin];
    out_text(out, "\"paused_ns\":");
    json_numbers(out, paused_ns, BIN_COUNT);
    out_text(out, ",\n");
}

static int write_series(struct out *out, const struct inputs *inputs, bool *saw_model)
{
    struct recorded recorded;
    recorded_open(&recorded, inputs);
    struct axis axis = axis_over(inputs_wall_ns(inputs), &recorded);
    out_format(out, "\"recorded_ns\":%lu,\"series\":{", recorded.total_ns);
    int error = series_write_calls(out, inputs, axis, saw_model);
    write_pauses(out, axis);
    series_write_samples(out, inputs, axis);
    out_format(out, "\"bin_ns\":%lu},\n", axis.bin_ns);
    recorded_free(&recorded);
    return error;
}

static int write_evidence(struct out *out, struct evidence *evidence, const struct subject *subject)
{
    write_run(out, evidence);
    shapes_write_histograms(out, &evidence->totals);
    write_summary(out, evidence, subject);
    /* Where rows are missing, the parts of wall time are not known, but the tables can be made. */
    if (!evidence->has_activity)
        return activity_measure(&evidence->activity, evidence->inputs);
    write_wall(out, &evidence->activity);
    return 0;
}

int html_write(struct out *out, const struct inputs *inputs, const struct subject *subject)
{
    const char *mark = strstr(html_template, DATA_MARK);
    const char *rest = mark + strlen(DATA_MARK);
    uint64_t limit = json_position(out) + PAGE_ROOM - strlen(rest);
    out_bytes(out, html_template, (size_t)(mark - html_template));
    out_text(out, "{");

    struct tables tables;
    struct evidence evidence;
    bool saw_model = false;
    tables_start(&tables, inputs);
    int error = evidence_gather(&evidence, inputs);
    error = error ? error : write_evidence(out, &evidence, subject);
    if (!error) {
        tables_take(&tables, &evidence);
        error = write_series(out, inputs, &saw_model);
    }
    int tables_error = tables_finish(&tables, saw_model);
    if (!error)
        tables_write(out, &tables, limit);
    tables_free(&tables);
    evidence_free(&evidence);

    out_text(out, "}");
    out_text(out, rest);
    return error ? error : tables_error;
}
