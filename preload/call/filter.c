/* The host's vector registers are live here, so nothing uses them. */
#include "preload/call/filter.h"

#include "preload/annotate/annotations.h"
#include "preload/annotate/steps.h"
#include "preload/base/demangle.h"
#include "preload/base/slow_path.h"
#include "preload/options/glob.h"
#include "preload/session/config.h"

/* The thread's latest launch had no name as it began, and no step has come of it. */
static THREAD_LOCAL bool may_owe_step;

static bool is_listed(const char *globs, const char *name, const char *symbol)
{
    for (; *globs; globs += strlen(globs) + 1)
        if (glob_names_function(globs, name, symbol))
            return true;
    return false;
}

void filter_prepare(struct site *site, const char *symbol)
{
    OUT_STRING(readable, NAME_MAX_LENGTH);
    const char *name = demangle_function(&readable, symbol) ? out_string(&readable) : symbol;
    const struct options *options = &config.options;
    const struct function *function = site->function;
    unsigned filter = 0;
    if ((*options->include && !is_listed(options->include, name, symbol)) ||
        is_listed(options->exclude, name, symbol))
        filter |= FILTER_EXCLUDED;
    if (filter)
        control_note_excluded((enum category)function->category);
    if (*options->step_mark && glob_names_function(options->step_mark, name, symbol))
        filter |= FILTER_STEP_MARK;
    else if (*options->step_mark && function->category == CATEGORY_LAUNCH)
        filter |= FILTER_MAY_LAUNCH_STEP_MARK;

    /* The decoders of launches, copies and fills only describe their call, unless deferred. */
    bool teaches = function->has_model || filter & ~FILTER_EXCLUDED ||
                   (function->runtime->defers_without_capture && timing_is_wanted(function)) ||
                   (!timing_is_wanted(function) && (function->before || function->after)) ||
                   (site->entry == ENTRY_TIMED && !timing_skips_hidden(function));
    unsigned category = 1U << function->category;
    bool depends_on_category = teaches || site->has_work;
    SHARED_STORE(site->filter, (uint8_t)filter);
    SHARED_STORE(site->attention,
                 (uint16_t)(filter || function->has_model
                                ? SWITCH_ALWAYS
                                : SWITCH_SPECIAL | (depends_on_category ? category : 0)));
    /* Release: the trampoline that sees this also sees `real`. */
    __atomic_store_n(
        &site->skip,
        (uint16_t)(teaches  ? 0
                   : filter ? (timing_is_wanted(function) ? SWITCH_NO_CAPTURE : SWITCH_ALWAYS)
                            : category),
        __ATOMIC_RELEASE);
}

bool filter_skips(const struct site *site, struct ring *ring)
{
    control_run_timers();
    control_note_call((enum category)site->function->category);
    if (SWITCHES->keeps_work && !atomic_load(&hook_captures))
        control_note_captures();
    if (SWITCHES->keeps_work && WORK_CATEGORIES >> site->function->category & 1)
        return false;
    bool may_have_model = thread_model.model || state_open(ring_state(ring));
    return site->skip &
           (SWITCH_ALWAYS | SWITCH_NO_CAPTURE |
            (may_have_model ? 0
                            : ~atomic_load_explicit(&SWITCHES->anywhere, memory_order_relaxed)));
}

/* A call without a device is wanted if its category is wanted on any. */
static bool is_wanted(const struct site *site, const struct call *call)
{
    unsigned category = 1U << site->function->category;
    uint64_t device = call_get(call, FIELD_DEVICE, NO_DEVICE);
    unsigned mask = device == NO_DEVICE ? SWITCHES->anywhere
                                        : SWITCHES->masks[LESSER(device, SWITCH_DEVICES - 1)];
    return !(site->filter & FILTER_EXCLUDED) &&
           (mask & category ||
            control_is_subscribed(call_get(call, FIELD_MODEL, 0), category, device));
}

static void begin_step_on_slow_path(void *start)
{
    may_owe_step = false;
    steps_begin(ANNOTATION_STEP, *(const uint64_t *)start);
}

static bool launches_step_mark(const struct call *call)
{
    const char *kernel = names_string(call_get(call, FIELD_KERNEL, 0));
    return kernel && glob_names(config.options.step_mark, kernel);
}

/* A launch that a runtime hands on to its driver begins no second step. */
static void count_step(const struct site *site, const struct call *call, const struct call *outer)
{
    bool goes_by_kernel =
        site->filter & FILTER_MAY_LAUNCH_STEP_MARK && !(outer && call_has(outer, FIELD_KERNEL));
    bool is_marked =
        site->filter & FILTER_STEP_MARK || (goes_by_kernel && launches_step_mark(call));
    if (site->filter & FILTER_MAY_LAUNCH_STEP_MARK && !call_has(call, FIELD_DEPTH))
        may_owe_step = false;
    may_owe_step |= goes_by_kernel && !call_has(call, FIELD_KERNEL);
    bool executes = call_is(call, FLAG_EXECUTES) && !(outer && call_has(outer, FIELD_MODEL)) &&
                    !thread_model.model;
    if (call_is(call, FLAG_DEFERRED))
        return;
    /* A function that is named may have floating-point arguments. */
    if (is_marked)
        slow_path_run(begin_step_on_slow_path, &(uint64_t){0});
    else if (executes)
        steps_note_execution();
}

/* The program's own name for a model goes before the runtime's. */
static void take_thread_model(struct call *call)
{
    if (!thread_model.model)
        return;
    call_set(call, FIELD_MODEL, thread_model.model);
    uint64_t flags = call_get(call, FIELD_FLAGS, 0) & ~(uint64_t)(FLAG_LOADS | FLAG_EXECUTES);
    if (thread_model.is_load || call_has(call, FIELD_FLAGS))
        call_set(call, FIELD_FLAGS, flags | (thread_model.is_load ? FLAG_LOADS : 0));
}

void filter_decide(const struct site *site, struct ring *ring, struct open_call *open)
{
    struct call *call = &open->call;
    const struct call *outer = call_has(call, FIELD_DEPTH) ? &ring->open[open->parent].call : NULL;
    count_step(site, call, outer);
    take_thread_model(call);
    if (is_wanted(site, call))
        return;
    /* A load learns its model as it ends, and may be recorded then: with the load around it. */
    bool may_return = site->function->has_model && site->function->category == CATEGORY_BUILD &&
                      !(site->filter & FILTER_EXCLUDED);
    call_flag(call, FLAG_HIDDEN | (may_return ? FLAG_LOADS : 0));
    if (may_return && outer && call_is(outer, FLAG_HIDDEN) && call_is(outer, FLAG_LOADS) &&
        !call_has(outer, FIELD_MODEL))
        call_set(call, FIELD_DEPTH, call_get(call, FIELD_DEPTH, 0) + 1);
}

static void show_if_wanted(const struct site *site, struct call *call)
{
    if (call_is(call, FLAG_HIDDEN) && is_wanted(site, call))
        call_set(call, FIELD_FLAGS, call_get(call, FIELD_FLAGS, 0) & ~(uint64_t)FLAG_HIDDEN);
}

void filter_decide_again(const struct site *site, struct call *call)
{
    take_thread_model(call);
    if (call_is(call, FLAG_LOADS))
        show_if_wanted(site, call);
}

void filter_count_step_late(const struct site *site, struct call *call)
{
    if (!may_owe_step || call_is(call, FLAG_DEFERRED) || !launches_step_mark(call))
        return;
    slow_path_run(begin_step_on_slow_path, &call->start);
    show_if_wanted(site, call);
}
