/* A thread's ranges, models and operators, kept open in its ring so that they outlast a kill. */
#include "preload/annotate/annotation_recorder.h"
#include "preload/annotate/annotations.h"
#include "preload/annotate/deep_scopes.h"
#include "preload/annotate/labels.h"
#include "preload/annotate/steps.h"
#include "preload/session/config.h"
#include "preload/session/control.h"

/* Reads of the clock. That of another core may be ahead, and is not waited for. */
#define CLOCK_PATIENCE 256

THREAD_LOCAL struct model_scope thread_model;

/* Neither the clock, a step mark nor deep scopes rule out the quick ways. */
static THREAD_LOCAL bool may_be_quick;

ALWAYS_INLINE uint64_t switch_count(void)
{
    return atomic_load_explicit(&SWITCHES->changes, memory_order_relaxed);
}

/* The innermost of the scopes below `end` that has this tag, or null. */
ALWAYS_INLINE struct open_call *innermost(struct ring *ring, struct open_call *end, uintptr_t tag)
{
    while (end > ring->open)
        if ((--end)->frame == tag)
            return end;
    return NULL;
}

ALWAYS_INLINE struct open_call *top(struct ring *ring)
{
    return ring->open + state_open(ring_state(ring));
}

/* How many scopes with its tag are around it. The field is not marked as present. */
#define LEVEL_OF(open) ((open)->call.field[FIELD_DEPTH])

ALWAYS_INLINE int level_within(const struct open_call *outer)
{
    return outer ? (int)LEVEL_OF(outer) + 1 : 0;
}

/* Null if the general way has to be taken. */
ALWAYS_INLINE struct recorder *take_quick_recorder(void)
{
    struct recorder *recorder = thread_annotations;
    if (UNLIKELY(!may_be_quick || !recorder || !gate_is_open(recorder) ||
                 atomic_load_explicit(&SWITCHES->due_ticks, memory_order_relaxed) != UINT64_MAX))
        return NULL;
    shut_gate(recorder);
    return recorder;
}

/* A slot's `frame` is its tag, and its `parent` how often recording had been switched by then. */
ALWAYS_INLINE int fill_slot(struct ring *ring, struct open_call *open, uint32_t kind, uintptr_t tag,
                            struct work work)
{
    int level = level_within(innermost(ring, open, tag));
    SHARED_STORE(open->frame, tag);
    SHARED_STORE(open->parent, switch_count());
    SHARED_STORE(open->call.function, kind);
    SHARED_STORE(open->call.present, 0);
    SHARED_STORE(LEVEL_OF(open), level);
    work_store(open->call.work.words, work);
    return level;
}

/* Readers tell the depth from the times, so no scope may start on the tick of its parent. */
ALWAYS_INLINE void start_slot(struct ring *ring, struct open_call *open, uint64_t now)
{
    if (open != ring->open && UNLIKELY(now <= open[-1].call.start))
        now = open[-1].call.start + 1;
    latest_start = now;
    ring_open(ring, open, now);
}

int scope_open(enum annotation_kind kind, uintptr_t tag, struct work work)
{
    struct recorder *recorder = annotation_recorder();
    if (!recorder)
        return 0;
    control_run_timers();
    shut_gate(recorder);
    struct ring *ring = recorder->writer.ring;
    struct open_call *open = top(ring);
    bool is_deep = open == ring->open + RING_OPEN_CALLS || deep_scopes_owner == recorder;
    int level = 0;
    if (is_deep) {
        level = level_within(innermost(ring, open, tag));
        level = deep_scopes_push(
            recorder, (struct deep_scope){tag, kind, level, switch_count(), clock_edge(), work});
    } else {
        level = fill_slot(ring, open, kind, tag, work);
        start_slot(ring, open, clock_edge());
    }
    if (recorder == thread_annotations)
        may_be_quick = !is_deep && clock_uses_counter && !*config.options.step_mark;
    gate_set(recorder, GATE_OPEN);
    return level;
}

ALWAYS_INLINE uintptr_t tag_of(label domain)
{
    return domain ? (uintptr_t)domain : SCOPE_OF_RANGE;
}

ALWAYS_INLINE bool is_short(label name, uintptr_t tag)
{
    return tag <= SCOPE_OF_RANGE && name && name->id < FUNCTION_LIMIT - ANNOTATION_SHORT;
}

ALWAYS_INLINE struct work of_range(label name, uintptr_t tag)
{
    return (struct work){{name ? name->id : 0, tag > SCOPE_OF_RANGE ? ((label)tag)->id : 0}};
}

static NEVER_INLINE int push_any(label name, uintptr_t tag)
{
    if (*config.options.step_mark && name)
        steps_note_name(name->text);
    return is_short(name, tag) ? scope_open(ANNOTATION_SHORT + name->id, tag, (struct work){{0}})
                               : scope_open(ANNOTATION_RANGE, tag, of_range(name, tag));
}

/* The quick ways call nothing, and so save no registers. */
int annotation_push(label name, label domain)
{
    uintptr_t tag = tag_of(domain);
    struct recorder *recorder = take_quick_recorder();
    if (UNLIKELY(!recorder))
        return push_any(name, tag);
    struct ring *ring = recorder->writer.ring;
    struct open_call *open = top(ring);
    if (UNLIKELY(open == ring->open + RING_OPEN_CALLS)) {
        gate_set(recorder, GATE_OPEN);
        return push_any(name, tag);
    }
    int level = LIKELY(is_short(name, tag))
                    ? fill_slot(ring, open, ANNOTATION_SHORT + name->id, tag, (struct work){{0}})
                    : fill_slot(ring, open, ANNOTATION_RANGE, tag, of_range(name, tag));
    start_slot(ring, open, clock_counter_edge());
    gate_set(recorder, GATE_OPEN);
    return level;
}

int annotation_push_text(const char *text, label domain)
{
    return annotation_push(label_find(text), domain);
}

/* A scope is kept if recording was on at any time in it. */
ALWAYS_INLINE bool is_kept(uint64_t switch_count_then)
{
    return atomic_load_explicit(&SWITCHES->is_on, memory_order_relaxed) ||
           switch_count_then != switch_count();
}

/* A model and its operators are left out if, all along, only other models were recorded. */
static bool is_kept_with(uintptr_t tag, struct work work, uint64_t switch_count_then)
{
    uint64_t model = work.words[ANNOTATION_WORD_MODEL];
    bool is_unwanted = (tag == SCOPE_OF_MODEL || tag == SCOPE_OF_OPERATOR) && model &&
                       !SWITCHES->anywhere &&
                       !control_is_subscribed(model, ALL_CATEGORIES, NO_DEVICE);
    return is_unwanted ? switch_count_then != switch_count() : is_kept(switch_count_then);
}

static void return_to_outer_model(struct recorder *recorder)
{
    struct ring *ring = recorder->writer.ring;
    const struct deep_scope *deep = deep_scopes_innermost(recorder, SCOPE_OF_MODEL);
    const struct open_call *open = innermost(ring, top(ring), SCOPE_OF_MODEL);
    struct work work = deep ? deep->work : open ? open->call.work : (struct work){{0}};
    uint64_t kind = deep ? deep->kind : open ? open->call.function : 0;
    thread_model = (struct model_scope){(uint32_t)work.words[ANNOTATION_WORD_MODEL],
                                        kind == ANNOTATION_MODEL_LOAD};
}

/* Nor may it end on the tick at which something began inside it. Some counters tick slowly. */
ALWAYS_INLINE bool is_too_soon(const struct open_call *open, uint64_t end)
{
    return end <= latest_start && latest_start != open->call.start;
}

static uint64_t time_to_close(const struct open_call *open)
{
    uint64_t end = clock_edge();
    for (int tries = 0; open && is_too_soon(open, end) && tries < CLOCK_PATIENCE; tries++)
        end = clock_edge();
    return end;
}

static NEVER_INLINE int close_any(struct recorder *recorder, uintptr_t tag)
{
    struct ring *ring = recorder->writer.ring;
    struct open_call *open = innermost(ring, top(ring), tag);
    uint64_t end = time_to_close(open);
    struct deep_scope scope = {.kind = ANNOTATION_STRAY_END, .level = -1, .start = end};
    bool is_wanted = atomic_load(&SWITCHES->is_on);
    if (deep_scopes_pop(recorder, tag, &scope)) {
        is_wanted = scope.kind && is_kept_with(tag, scope.work, scope.switch_count);
    } else if (open) {
        if (!is_kept_with(tag, open->call.work, open->parent))
            call_flag(&open->call, FLAG_HIDDEN);
        ring_close(ring, open, ticks_between(open->call.start, end));
        ring_drop_gaps(ring);
        scope.level = (int)LEVEL_OF(open);
        is_wanted = false;
    }
    if (is_wanted)
        ring_push(ring, &(struct call){.start = scope.start,
                                       .function = scope.kind,
                                       .duration = ticks_between(scope.start, end),
                                       .work = scope.work});
    if (tag == SCOPE_OF_MODEL)
        return_to_outer_model(recorder);
    reopen_gate(recorder, state_words(ring_state(ring)), end);
    return scope.level;
}

NEVER_INLINE int scope_close(uintptr_t tag)
{
    struct recorder *recorder = annotation_recorder();
    if (!recorder)
        return 0;
    control_run_timers();
    shut_gate(recorder);
    return close_any(recorder, tag);
}

static COLD int serve_and_return(struct recorder *recorder, int level)
{
    service_between_calls(recorder);
    return level;
}

/* The quick way is for the innermost scope, if it has no gap beneath it. */
int annotation_pop(label domain)
{
    uintptr_t tag = tag_of(domain);
    struct recorder *recorder = take_quick_recorder();
    if (UNLIKELY(!recorder))
        return scope_close(tag);
    struct ring *ring = recorder->writer.ring;
    uint64_t state = ring_state(ring);
    const struct open_call *open = top(ring);
    if (UNLIKELY(open == ring->open || (--open)->frame != tag ||
                 (open != ring->open && !open[-1].frame)))
        return close_any(recorder, tag);
    int level = (int)LEVEL_OF(open);
    if (UNLIKELY(!is_kept(open->parent))) {
        ring_publish(ring, state - STATE_ONE_OPEN);
        gate_set(recorder, GATE_OPEN);
        return level;
    }
    uint64_t end = clock_counter_edge();
    uint64_t duration = end - open->call.start;
    if (UNLIKELY(duration >> RECORD_DURATION_BITS || is_too_soon(open, end)))
        return close_any(recorder, tag);
    uint32_t words = LIKELY(open->call.function >= ANNOTATION_SHORT)
                         ? ring_close_simply(ring, open, state, duration, false)
                         : ring_close_simply(ring, open, state, duration, true);
    if (UNLIKELY(recorder_needs_service(recorder, words, end)))
        return serve_and_return(recorder, level);
    gate_set(recorder, GATE_OPEN);
    return level;
}
