/* A view that takes a pass of its own over the calls is not asked for if it would be empty. */
#include "tools/html/tables.h"

#include "tools/analysis/views.h"
#include "tools/command.h"
#include "tools/findings/rules.h"
#include "tools/html/json.h"
#include "tools/html/shapes.h"

/* Those that tend to be short come first, and leave their room to the others. */
static const struct {
    int view;
    const char *keep_by; /* for a table that does not begin with what matters most */
} listed[] = {
    {VIEW_FINDING, NULL},     {VIEW_COPY, NULL},     {VIEW_MODEL, NULL},
    {VIEW_RANGE, NULL},       {VIEW_THREAD, NULL},   {VIEW_DEVICE, NULL},
    {VIEW_CALLER, NULL},      {VIEW_FUNCTION, NULL}, {VIEW_STEP, "duration_ns"},
    {VIEW_RANK, "excess_ns"}, {VIEW_KERNEL, NULL},
};

static void choose(bool wanted[VIEW_COUNT], const struct inputs *inputs)
{
    for (const struct trace *trace = inputs->traces; trace < inputs->traces + inputs->count;
         trace++) {
        struct annotation_counts counts = annotations_count(trace);
        wanted[VIEW_RANGE] |= counts.ranges > 0;
        wanted[VIEW_RANK] |= inputs->count > 1;
        wanted[VIEW_THREAD] |= trace->threads > 1;
        wanted[VIEW_CALLER] |= trace->process.level == LEVEL_STACKS;
        if (trace->process.level < LEVEL_CALLS)
            continue;
        wanted[VIEW_MODEL] |= counts.models > 0;
        wanted[VIEW_STEP] |= view_step_names.names[STEP_MARK] || counts.steps;
    }
}

int tables_write(struct out *out, const struct evidence *evidence, bool saw_model, uint64_t limit)
{
    const struct inputs *inputs = evidence->inputs;
    const struct activity *activity = &evidence->activity;
    bool wanted[VIEW_COUNT] = {[VIEW_MODEL] = saw_model};
    choose(wanted, inputs);
    struct table tables[VIEW_COUNT] = {{0}};
    must(findings_table(&evidence->findings, &tables[VIEW_FINDING]));
    must(totals_table(&evidence->totals, &tables[VIEW_FUNCTION]));
    must(kernel_table(activity, &tables[VIEW_KERNEL]));
    must(copy_table(activity, &tables[VIEW_COPY]));
    must(device_table(activity, &tables[VIEW_DEVICE]));
    size_t left = 0;
    int error = 0;
    for (size_t i = 0; i < COUNT_OF(listed) && !error; i++) {
        int view = listed[i].view;
        error = wanted[view] ? view_builders[view](inputs, &tables[view]) : 0;
        left += tables[view].cells.size > 0;
    }

    shapes_write_steps(out, &tables[VIEW_STEP]);
    out_text(out, "\"tables\":{");
    for (size_t i = 0; i < COUNT_OF(listed); i++) {
        struct table *table = &tables[listed[i].view];
        if (left && table->cells.size) {
            out_format(out, "\n\"%s\":", view_words[listed[i].view]);
            size_t room = limit - LESSER(json_position(out), limit);
            json_table(out, table, listed[i].keep_by, room / left);
            out_text(out, --left ? "," : "");
        }
        vector_free(&table->cells);
    }
    out_text(out, "}");
    return error;
}
