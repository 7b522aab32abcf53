/* The annotations that are not a thread's own ranges, and the table that offers all to decoders. */
#include "preload/annotate/annotations.h"

#include "buffer/clock.h"
#include "hooks/handle_map.h"
#include "preload/annotate/steps.h"
#include "preload/base/slow_path.h"
#include "preload/session/config.h"
#include "preload/session/control.h"
#include "preload/session/session.h"

/* Ranges that have begun and not ended. */
#define BEGUN_LIMIT (1U << 20)

#define LABEL_BITS 21
#define CHANGES_BITS (64 - 2 * LABEL_BITS)

_Static_assert((LABEL_LIMIT - 1) >> LABEL_BITS == 0, "two labels share a word");

/* A range's number: {its start, the switches' changes by then and its domain and label} */
static struct handle_map begun;
static _Atomic uint32_t begun_count;

static struct work named(label name, label detail, uint64_t number)
{
    return (struct work){{name ? name->id : 0, detail ? detail->id : 0, 0, number}};
}

static uint64_t add_instant(enum annotation_kind kind, struct work work)
{
    uint64_t now = clock_edge();
    annotation_add(kind, now, now, work);
    return now;
}

static bool is_ready_for(label name)
{
    if (!annotation_is_ready())
        return false;
    if (*config.options.step_mark && name)
        steps_note_name(name->text);
    return true;
}

static void mark(label name, label domain)
{
    if (is_ready_for(name))
        add_instant(ANNOTATION_MARK, named(name, domain, 0));
}

static uint64_t few_changes(void)
{
    return atomic_load(&SWITCHES->changes) % ((uint64_t)1 << CHANGES_BITS);
}

static void begin_as(uint64_t number, label name, label domain)
{
    if (!is_ready_for(name))
        return;
    struct work work = named(name, domain, number);
    uint64_t changes = few_changes();
    uint64_t start = add_instant(ANNOTATION_BEGUN, work);
    if (begun_count >= BEGUN_LIMIT) {
        atomic_fetch_add(&session->lost_annotations, 1);
        return;
    }
    begun_count++;
    uint64_t labels =
        work.words[ANNOTATION_WORD_DETAIL] << LABEL_BITS | work.words[ANNOTATION_WORD_LABEL];
    handle_map_create(&begun, number,
                      (struct handle_value){start, changes << 2 * LABEL_BITS | labels});
}

static uint64_t begin(label name, label domain)
{
    static _Atomic uint64_t last_number;
    uint64_t number = ++last_number;
    begin_as(number, name, domain);
    return number;
}

static void end(uint64_t number)
{
    struct handle_value range;
    if (!annotation_is_ready())
        return;
    bool is_known = handle_map_release(&begun, number, &range);
    begun_count -= is_known;
    /* One that began before a fork belongs to the parent's trace. */
    if (!is_known || range.first < session->process.origin.ticks) {
        add_instant(ANNOTATION_STRAY_END, named(NULL, NULL, number));
        return;
    }
    control_run_timers();
    struct work work = {{range.second % (1U << LABEL_BITS),
                         (range.second >> LABEL_BITS) % (1U << LABEL_BITS), 0, number}};
    if (atomic_load(&SWITCHES->is_on) || range.second >> 2 * LABEL_BITS != few_changes())
        annotation_add(ANNOTATION_ENDED, range.first, clock_edge(), work);
}

static void step(void)
{
    if (annotation_is_ready() && !*config.options.step_mark)
        steps_begin(ANNOTATION_STEP, 0);
}

static void step_end(void)
{
    if (annotation_is_ready() && !*config.options.step_mark)
        add_instant(ANNOTATION_STEP_END, named(NULL, NULL, 0));
}

static void catch_up_on_slow_path(void *unused)
{
    session_catch_up();
}

static void model_enter(const char *name, bool is_load)
{
    if (!annotation_is_ready())
        return;
    name = name && *name ? name : "model";
    uint32_t model = names_add(NAME_STRING, CATEGORY_OTHER, name);
    if (session_is_behind())
        slow_path_run(catch_up_on_slow_path, NULL);
    control_note_model_scopes();
    if (!is_load && *config.options.step_mark)
        steps_note_name(name);
    else if (!is_load && (!thread_model.model || thread_model.is_load))
        steps_note_execution();
    scope_open(is_load ? ANNOTATION_MODEL_LOAD : ANNOTATION_MODEL_EXECUTION, SCOPE_OF_MODEL,
               (struct work){{0, 0, model}});
    thread_model = (struct model_scope){model, is_load};
}

static void model_leave(void)
{
    scope_close(SCOPE_OF_MODEL);
}

static struct work of_operator(label name, label description)
{
    struct work work = named(name, description, 0);
    work.words[ANNOTATION_WORD_MODEL] = thread_model.model;
    return work;
}

static void operator_enter(label name, label description)
{
    if (is_ready_for(name))
        scope_open(ANNOTATION_OPERATOR, SCOPE_OF_OPERATOR, of_operator(name, description));
}

static void operator_leave(void)
{
    scope_close(SCOPE_OF_OPERATOR);
}

static void operator_ran(label name, label description, uint64_t start_ticks)
{
    annotation_add(ANNOTATION_OPERATOR, start_ticks, clock_edge(), of_operator(name, description));
}

static void turn(bool is_on)
{
    if (annotation_is_ready())
        control_turn(is_on);
}

static void turn_for_runtime(bool is_on)
{
    if (config.options.starts_paused)
        turn(is_on);
}

static void subscribe(const char *pattern, bool is_on)
{
    if (pattern && annotation_is_ready())
        control_subscribe(pattern, is_on);
}

static void turn_devices(const uint32_t *devices, size_t count, bool is_on)
{
    if (config.options.starts_paused && annotation_is_ready())
        control_turn_devices(devices, count, is_on);
}

static void subscribe_for_runtime(const char *pattern, bool is_on)
{
    if (config.options.starts_paused)
        subscribe(pattern, is_on);
}

static bool is_recording(void)
{
    if (!annotation_is_ready())
        return false;
    control_run_timers();
    return atomic_load(&SWITCHES->is_on);
}

const struct annotator annotator = {
    .label_of = annotation_label,
    .push = annotation_push,
    .pop = annotation_pop,
    .mark = mark,
    .begin = begin,
    .end = end,
    .begin_as = begin_as,
    .step = step,
    .step_end = step_end,
    .model_enter = model_enter,
    .model_leave = model_leave,
    .operator_enter = operator_enter,
    .operator_leave = operator_leave,
    .operator_ran = operator_ran,
    .turn = turn,
    .turn_for_runtime = turn_for_runtime,
    .turn_devices = turn_devices,
    .subscribe_for_runtime = subscribe_for_runtime,
    .subscribe = subscribe,
    .is_recording = is_recording,
};
