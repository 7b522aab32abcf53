/* Puts the data, as one JSON object, into the page. tools/html/data.d.ts describes that object. */
#include "tools/html/page.h"

#include "tools/html/series.h"
#include "tools/html/shapes.h"
#include "tools/html/tables.h"

/* Under 2 MB, with room for the last row of the last table. */
#define PAGE_ROOM 1900000
#define SUMMARY_ROOM (16 * KIB)
#define DATA_MARK "{/* data */}"

extern const char html_template[];

static void write_run(struct json *json, const struct evidence *evidence,
                      const struct analysis *analysis)
{
    const struct inputs *inputs = evidence->inputs;
    const struct process *first = &inputs->traces[0].process;
    uint64_t rows = 0;
    bool has_one_host = true;
    for (const struct trace *trace = inputs->traces; trace < inputs->traces + inputs->count;
         trace++) {
        rows += LESSER(trace->rows, trace->calls);
        has_one_host &= strcmp(trace->process.host, first->host) == 0;
    }
    json_text(json, "version", ACCELTAP_VERSION);
    page_name(json, "program", first->program);
    page_name(json, "host", first->host);
    json_bool(json, "has_one_host", has_one_host);
    json_number(json, "processes", inputs->count);
    json_number(json, "start_unix_ms",
                traces_origin_unix_ns(inputs->traces, inputs->count) / 1000000);
    json_number(json, "wall_ns", analysis->recorded.wall_ns);
    if (inputs->whole)
        json_number(json, "from_ns", inputs_from_ns(inputs));
    json_number(json, "recorded_ns", analysis->recorded.total_ns);
    json_bool(json, "knows_wall", evidence->knows_wall);
    json_bool(json, "has_device_time", evidence->totals.has_device_time);
    json_bool(json, "knows_calls", evidence->knows_calls);
    json_number(json, "missing_rows", inputs_sum(inputs, trace_missing_rows));
    json_number(json, "calls", evidence->calls);
    json_number(json, "rows", rows);
    json_number(json, "failed", evidence->failed);
    json_number(json, "untimed", inputs_sum(inputs, trace_uncollected));
}

static void write_categories(struct json *json, const char *key, const uint64_t *numbers)
{
    json_object(json, key, JSON_TIGHT);
    for (size_t i = 0; i < CATEGORY_COUNT; i++)
        json_number(json, category_words[i], numbers[i]);
    json_end(json);
}

static void write_wall(struct json *json, const struct wall_time *wall)
{
    json_object(json, "wall", JSON_TIGHT);
    if (wall->has_launch)
        json_number(json, "first_launch_ns", wall->first_launch_ns);
    json_number(json, "own_ns", wall->own_ns);
    write_categories(json, "before_ns", wall->before_ns);
    write_categories(json, "after_ns", wall->after_ns);
    json_end(json);
}

static void write_steady_state(struct json *json, const struct evidence *evidence)
{
    const struct phases *phases = &evidence->steps.phases;
    if (phases->steady_steps && !phases->is_host_only && evidence->steps.durations.count)
        json_number(json, "step_ns", phases_step_ns(phases));
    uint64_t busy_ns = 0;
    uint64_t whole_ns = 0;
    VECTOR_EACH (struct device_use, use, evidence->devices) {
        busy_ns += evidence->inputs->whole ? use->busy_ns : use->steady_busy_ns;
        whole_ns += evidence->inputs->whole ? use->whole_ns : use->steady_ns;
    }
    if (!whole_ns)
        return;
    json_number(json, "steady_busy_ns", busy_ns);
    json_number(json, "steady_ns", whole_ns);
}

static void write_evidence(struct json *json, const struct analysis *analysis,
                           const struct subject *subject)
{
    struct evidence evidence;
    evidence_gather(&evidence, analysis);
    write_run(json, &evidence, analysis);
    shapes_write_histograms(json, &evidence.totals);
    OUT_STRING(summary, SUMMARY_ROOM + 2);
    summary_write_evidence(&summary, &evidence, subject);
    page_text(json, "summary", out_string(&summary), SUMMARY_ROOM);
    write_steady_state(json, &evidence);
    /* Where rows are missing, the parts of wall time are not known, but the tables can be made. */
    if (evidence.has_activity)
        write_wall(json, &evidence.wall);
    evidence_free(&evidence);
}

int html_write(struct out *out, const struct view_request *request, const struct subject *subject)
{
    evidence_want(request->analysis);
    tables_want(request);
    analysis_want(request->analysis, &series_analyzer, NULL);
    int error = analysis_run(request->analysis);
    if (error)
        return error;

    const char *mark = strstr(html_template, DATA_MARK);
    const char *rest = mark + strlen(DATA_MARK);
    struct json json = {out, .is_in_script = true};
    uint64_t limit = page_position(&json) + PAGE_ROOM - strlen(rest);
    out_bytes(out, html_template, (size_t)(mark - html_template));
    json_object(&json, NULL, JSON_TIGHT);
    write_evidence(&json, request->analysis, subject);
    series_write(&json, request->analysis);
    error = tables_write(&json, request, limit);
    json_end(&json);
    out_text(out, rest);
    return error;
}
