/* Collects the steps of each process, for the summary and for a table of them. */
#include "tools/views/by_step.h"

#include "tools/base/render.h"
#include "tools/base/units.h"
#include "tools/input/near_names.h"
#include "tools/stream/follower.h"
#include "tools/views/step_table.h"

/* What one process's steps come to. */
struct process_steps {
    struct vector kept; /* struct step */
    struct phase_clock clock;
    struct period last_wait;
    uint64_t end_ns; /* of its last step on the host, whatever the window */
};

struct step_state {
    struct steps steps;
    struct step_result times;
    const struct task *task;
    struct vector processes; /* struct process_steps */
};

static bool is_in_window(const struct analysis *analysis, const struct step *step)
{
    const struct traced_process *process = step->process;
    const struct trace *narrowed =
        &analysis->window->traces[process->trace - analysis->inputs->traces];
    uint64_t end_ns = step->host_end_ns == NOT_KNOWN ? step->start_ns : step->host_end_ns;
    return step->start_ns - process->offset_ns >= narrowed->from_ns &&
           end_ns - process->offset_ns <= narrowed->to_ns;
}

static void take_step(void *context, const struct step *step)
{
    struct step_state *state = context;
    const struct analysis *analysis = state->task->analysis;
    const struct traced_process *process = step->process;
    struct process_steps *own = VECTOR_AT(state->processes, struct process_steps, process->number);
    own->end_ns = step->host_end_ns;
    if (analysis->window && !is_in_window(analysis, step))
        return;
    if (step->duration_ns != NOT_KNOWN)
        phase_clock_add(&own->clock, step,
                        analysis->window ||
                            (process->steady_steps && step->start_ns >= process->steady_start_ns));
    if (process->loop.rival_launches)
        return;
    if (state->task->options)
        *VECTOR_ADD(own->kept, struct step) = *step;
    if (step->duration_ns == NOT_KNOWN)
        return;
    if (step->duration_ns >= state->times.durations.max)
        state->times.slowest = step->number;
    distribution_add(&state->times.durations, step->duration_ns);
    state->times.calls += step->effort.calls;
}

static void start(const struct task *task)
{
    struct step_state *state = task->state;
    const struct view_request *request = task->options;
    struct step_names names = request ? request->step_names : (struct step_names){{0}};
    names.names[STEP_MARK] = task->analysis->inputs->step_mark;
    state->task = task;
    steps_open(&state->steps, task->part, names, take_step, state);
}

static bool see(const struct task *task, const struct batch *batch)
{
    struct steps *steps = &((struct step_state *)task->state)->steps;
    steps_see(steps, batch);
    bool has_steps = steps->has_names;
    for (size_t i = 0; i < task->part->traces.count && !has_steps && !batch->is_last; i++)
        has_steps = task->part->processes[i].loop.marker.kind ||
                    task->part->processes[i].trace->annotations;
    return has_steps;
}

static void merge_phases(struct step_result *result, const struct task *task,
                         struct process_steps *own)
{
    struct period wait = own->last_wait;
    struct phases phases = phase_clock_stop(&own->clock, &task->analysis->recorded,
                                            task->analysis->window ? (struct period){0} : wait);
    /* Nothing tells how much of the wait after the loop is for a window's steps. */
    if (task->analysis->window && !own->clock.last.effort.spans && wait.start_ns >= own->end_ns)
        phases.is_host_only = wait.start_ns == NOT_KNOWN || wait.on_ns > phases.steady_ns / 10;
    result->processes += phases.trace != NULL;
    if (!phases.trace || (result->phases.trace && phases.calls <= result->phases.calls))
        return;
    result->phases = phases;
    result->loop = own->clock.last.process->loop;
}

static void merge(const struct task *task, void *whole)
{
    struct step_state *state = task->state;
    struct step_result *result = whole;
    for (uint32_t i = 0; i < task->part->traces.count; i++)
        VECTOR_AT(state->processes, struct process_steps, i)->last_wait =
            steps_last_wait(&state->steps, i);
    steps_close(&state->steps);
    if (state->times.durations.count && state->times.durations.max >= result->durations.max)
        result->slowest = state->times.slowest;
    distribution_merge(&result->durations, &state->times.durations);
    result->calls += state->times.calls;
    result->matched |= state->steps.matched;
    for (size_t i = 0; i < task->part->traces.count; i++)
        result->voids_executions |= task->part->processes[i].loop.voids_executions;

    step_table_set_columns(&result->table, state->steps.names, task->analysis->inputs->count > 1);
    VECTOR_EACH (struct process_steps, own, state->processes) {
        merge_phases(result, task, own);
        struct vector *steps = &own->kept;
        const struct step *first = VECTOR_ITEMS(*steps, struct step);
        result->has_steps |= steps->size > 0;
        if (steps->size)
            step_table_add(&result->table, first, first + VECTOR_COUNT(*steps, struct step));
        vector_free(steps);
    }
    vector_free(&state->processes);
}

static void release(void *whole)
{
    struct step_result *result = whole;
    distribution_free(&result->durations);
    vector_free(&result->table.cells);
}

const struct analyzer step_analyzer = {STEPS_NEED | NEEDS_LOOP | NEEDS_WHOLE_TRACES,
                                       GROUP_NONE,
                                       sizeof(struct step_state),
                                       sizeof(struct step_result),
                                       start,
                                       see,
                                       merge,
                                       .release = release};

static int require_matches(const struct view_request *request, unsigned matched)
{
    static const char *const flags[STEP_NAME_COUNT] = {"step-mark", "fp-point", "bp-point"};
    for (unsigned i = STEP_FORWARD; i < STEP_NAME_COUNT; i++) {
        const char *name = request->step_names.names[i];
        if (!name || matched & 1U << i)
            continue;
        near_names_refuse(request->why, inputs_whole(request->analysis->inputs), flags[i], name);
        return -EINVAL;
    }
    return 0;
}

void steps_write_marker(struct out *out, const struct step_result *steps, size_t width)
{
    const struct marker *marker = &steps->loop.marker;
    if (marker->kind != MARKER_LAUNCHES) {
        out_text(out, marker->kind == MARKER_UPLOAD ? "their uploads" : "their waits");
        return;
    }
    if (marker->length > 1)
        out_format(out, "%u launches ending in ", marker->length);
    out_symbol(out, symbol_name(steps->phases.trace, marker->symbol), width);
}

void steps_write_none_found(struct out *out, const struct step_result *steps)
{
    out_text(out, "no steps found");
    if (steps->loop.rival_launches)
        out_format(out, ": one could be %s launches or %s",
                   readable_count(steps->loop.launches).text,
                   readable_count(steps->loop.rival_launches).text);
    out_text(out, "; --step-mark NAME says what begins one");
}

static void explain_steps(const struct inputs *inputs, const struct step_result *result)
{
    const char *mark = inputs->traces[0].process.step_mark;
    OUT_STRING(hint, MESSAGE_SIZE);
    if (result->has_steps) {
        if (!result->loop.marker.kind)
            return;
        steps_write_marker(&hint, result, MESSAGE_SIZE / 8);
        say("no steps are marked; these were found by %s, and have %s launch%s each",
            out_string(&hint), readable_count(result->loop.launches).text,
            result->loop.launches == 1 ? "" : "es");
    } else if (inputs->whole) {
        say("no step lies wholly in the window");
    } else if (*mark && !inputs_sum(inputs, trace_step_count)) {
        near_names_write(&hint, inputs, mark);
        say("no steps were recorded: the step mark '%s' began none%s", mark, out_string(&hint));
    } else {
        steps_write_none_found(&hint, result);
        say("%s", out_string(&hint));
    }
}

static int make_table(const struct view_request *request, struct table *table)
{
    struct step_result *result = analysis_result(request->analysis, &step_analyzer);
    *table = result->table;
    result->table.cells = (struct vector){0};
    int error = require_matches(request, result->matched);
    if (!error && !request->is_for_page)
        explain_steps(request->analysis->inputs, result);
    return error;
}

static int check(const struct view_request *request)
{
    return view_check_annotation_rows(request, "step");
}

static bool is_of_interest(const struct view_request *request)
{
    return inputs_sum(request->analysis->inputs, trace_keeps_calls);
}

const struct view view_step = {"step",
                               check,
                               &step_analyzer,
                               make_table,
                               .page_order = 8,
                               .is_of_interest = is_of_interest,
                               .keep_by = "duration_ns"};
