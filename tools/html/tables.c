/* A view that takes a pass of its own over the calls is not asked for if it would be empty. */
#include "tools/html/tables.h"

#include "tools/base/messages.h"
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

static int build(void *context)
{
    struct view_pass *pass = context;
    return view_builders[pass->view](pass->tables->inputs, &pass->tables->each[pass->view]);
}

/* Only the first thread may use tools/symbols/. */
static bool may_run_beside(int view)
{
    return view != VIEW_CALLER;
}

void tables_start(struct tables *tables, const struct inputs *inputs)
{
    *tables = (struct tables){.inputs = inputs};
    choose(tables->is_wanted, inputs);
    for (int view = 0; view < VIEW_COUNT; view++) {
        struct view_pass *pass = &tables->passes[view];
        *pass = (struct view_pass){tables, view, {.work = build, .context = pass}};
        if (tables->is_wanted[view] && may_run_beside(view))
            beside_start(&pass->beside);
    }
}

void tables_take(struct tables *tables, const struct evidence *evidence)
{
    must(findings_table(&evidence->findings, &tables->each[VIEW_FINDING]));
    must(totals_table(&evidence->totals, &tables->each[VIEW_FUNCTION]));
    must(kernel_table(&evidence->activity, &tables->each[VIEW_KERNEL]));
    must(copy_table(&evidence->activity, &tables->each[VIEW_COPY]));
    must(device_table(&evidence->activity, &tables->each[VIEW_DEVICE]));
}

int tables_finish(struct tables *tables, bool saw_model)
{
    int error = 0;
    tables->is_wanted[VIEW_MODEL] |= saw_model;
    for (int view = 0; view < VIEW_COUNT; view++) {
        int own_error = tables->is_wanted[view] ? beside_finish(&tables->passes[view].beside) : 0;
        error = error ? error : own_error;
    }
    return error;
}

void tables_free(struct tables *tables)
{
    for (int view = 0; view < VIEW_COUNT; view++)
        vector_free(&tables->each[view].cells);
}

void tables_write(struct out *out, struct tables *tables, uint64_t limit)
{
    size_t left = 0;
    for (size_t i = 0; i < COUNT_OF(listed); i++)
        left += tables->each[listed[i].view].cells.size > 0;
    shapes_write_steps(out, &tables->each[VIEW_STEP]);
    out_text(out, "\"tables\":{");
    for (size_t i = 0; i < COUNT_OF(listed); i++) {
        struct table *table = &tables->each[listed[i].view];
        if (left && table->cells.size) {
            out_format(out, "\n\"%s\":", view_words[listed[i].view]);
            size_t room = limit - LESSER(json_position(out), limit);
            json_table(out, table, listed[i].keep_by, room / left);
            out_text(out, --left ? "," : "");
        }
    }
    out_text(out, "}");
}
