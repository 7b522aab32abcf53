/* Each process has its own steps' times; one without steps gets those of all the others. */
#include "tools/stream/window.h"

#include <stdlib.h>

#include "tools/base/units.h"
#include "tools/input/narrow.h"
#include "tools/input/near_names.h"
#include "tools/stream/steps.h"

struct step_search {
    const struct window_flags *flags;
    struct period *windows; /* by trace; `on_ns` counts the chosen steps */
    bool has_mark;
    uint64_t highest;
};

struct search_state {
    struct steps steps;
    const struct window_flags *flags;
    struct period window;
    uint64_t highest;
};

static struct step_search *search_of(const struct task *task)
{
    return *(struct step_search *const *)task->options;
}

static void take_step(void *context, const struct step *step)
{
    struct search_state *state = context;
    if (step->host_end_ns == NOT_KNOWN || step->process->loop.rival_launches)
        return;
    state->highest = GREATER(state->highest, step->number);
    if (step->number < state->flags->first_step || step->number > state->flags->last_step)
        return;
    state->window.start_ns = state->window.on_ns++ ? state->window.start_ns : step->start_ns;
    state->window.end_ns = step->host_end_ns;
}

static void start(const struct task *task)
{
    struct search_state *state = task->state;
    state->flags = search_of(task)->flags;
    steps_open(&state->steps, task->part, (struct step_names){{state->flags->step_mark}}, take_step,
               state);
}

static bool see(const struct task *task, const struct batch *batch)
{
    struct search_state *state = task->state;
    steps_see(&state->steps, batch);
    return state->highest <= state->flags->last_step;
}

static void merge(const struct task *task, void *unused)
{
    struct search_state *state = task->state;
    struct step_search *search = search_of(task);
    steps_close(&state->steps);
    search->windows[task->part->processes->trace - task->analysis->inputs->traces] = state->window;
    search->has_mark |= state->steps.matched & 1U << STEP_MARK;
    search->highest = GREATER(search->highest, state->highest);
}

static void require_rows(const struct inputs *inputs)
{
    for (const struct trace *trace = inputs->traces; trace < inputs->traces + inputs->count;
         trace++)
        if (!trace_keeps_calls(trace))
            die("cannot use --from, --to, --steps or --step-mark on %s: it was recorded at level "
                "totals, which keeps no calls",
                trace->folder.path);
}

static void search_steps(struct step_search *search, const struct inputs *inputs)
{
    const struct window_flags *flags = search->flags;
    const char *path = inputs->traces[0].folder.path;
    /* It runs alone, so a part is one process. */
    const struct analyzer analyzer = {STEPS_NEED | (flags->step_mark ? 0 : NEEDS_LOOP),
                                      GROUP_NONE,
                                      sizeof(struct search_state),
                                      .start = start,
                                      .see = see,
                                      .merge = merge};
    int error = analysis_run_alone(inputs, &analyzer, &search, false);
    if (error)
        die("cannot read the calls in %s: %s", path, error_words(error));
    OUT_STRING(why, MESSAGE_SIZE);
    if (flags->step_mark && !search->has_mark) {
        near_names_refuse(&why, inputs, "step-mark", flags->step_mark);
        die("%s", out_string(&why));
    }
    if (flags->steps && !search->highest)
        die("--steps %s: no steps found in %s; --step-mark NAME says what begins one", flags->steps,
            path);
    if (flags->steps &&
        search->highest < (flags->last_step == UINT64_MAX ? flags->first_step : flags->last_step))
        die("--steps %s: the last step in %s is step %lu", flags->steps, path, search->highest);
}

/* Gives a window for each trace, and `all` encloses them. */
static struct period *find_windows(struct inputs *inputs, const struct window_flags *flags,
                                   struct period *all)
{
    struct step_search search = {
        flags, .windows = must_have(calloc(inputs->count, sizeof(struct period)))};
    inputs->step_mark = flags->step_mark;
    if (flags->steps || flags->step_mark) {
        require_rows(inputs);
        search_steps(&search, inputs);
    }
    *all = flags->steps ? (struct period){UINT64_MAX, 0, 0}
                        : (struct period){flags->from_ns, flags->to_ns, 0};
    for (const struct period *own = search.windows; own < search.windows + inputs->count; own++)
        if (own->on_ns && flags->steps)
            *all = (struct period){LESSER(all->start_ns, own->start_ns),
                                   GREATER(all->end_ns, own->end_ns), 1};
    if (flags->steps && !all->on_ns)
        die("--steps %s: none of them was recorded in %s", flags->steps,
            inputs->traces[0].folder.path);
    for (struct period *own = search.windows; own < search.windows + inputs->count; own++)
        *own = own->on_ns && flags->steps ? *own : *all;
    return search.windows;
}

struct period window_find(struct inputs *inputs, const struct window_flags *flags)
{
    struct period all;
    free(find_windows(inputs, flags, &all));
    return all;
}

static uint64_t calls_of(const struct trace *trace)
{
    return trace->calls;
}

static uint64_t getters_of(const struct trace *trace)
{
    return trace->counted_only;
}

static void say_what_is_missing(const struct inputs *whole)
{
    uint64_t dropped = inputs_sum(whole, trace_dropped);
    uint64_t uncollected = inputs_sum(whole, trace_uncollected);
    if (dropped)
        say("warning: the window may lack some of the %s calls without a row",
            readable_count(dropped).text);
    if (uncollected)
        say("warning: the window may lack some of the %s device times that were never collected",
            readable_count(uncollected).text);
    if (inputs_sum(whole, getters_of))
        say("the window leaves out the getters' calls that were only counted");
}

void window_apply(struct inputs *inputs, const struct window_flags *flags)
{
    struct period all;
    struct period *windows = find_windows(inputs, flags, &all);
    const char *path = inputs->traces[0].folder.path;
    uint64_t wall_ns = inputs_wall_ns(inputs);
    bool is_wanted = flags->steps || flags->from || flags->to;
    if (is_wanted)
        require_rows(inputs);
    int error = is_wanted ? inputs_narrow(inputs, windows) : 0;
    free(windows);
    if (error)
        die("cannot read the calls in %s: %s", path, error_words(error));
    if (is_wanted && !inputs_sum(inputs, calls_of))
        die("no call in %s %s between %s and %s; the run took %s", path,
            inputs_sum(inputs->whole, trace_dropped) ? "that kept its row starts" : "starts",
            readable_time(all.start_ns).text,
            all.end_ns == UINT64_MAX ? "its end" : readable_time(all.end_ns).text,
            readable_time(wall_ns).text);
    if (is_wanted)
        say_what_is_missing(inputs->whole);
}
