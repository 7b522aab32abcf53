/* A thread's ranges, models and operators, kept open in its ring so that a kill leaves them there.
 */
#include "preload/annotations.h"
#include "preload/backstage.h"
#include "preload/config.h"
#include "preload/control.h"
#include "preload/frame.h"
#include "preload/lifecycle.h"
#include "preload/session.h"
#include "preload/steps.h"

#define CACHE_BITS 12

/* Stands for the tag 0, which in a slot's `frame` would mean a gap. */
#define NO_DOMAIN ((uintptr_t)-1)

/* By the address at which the text was last seen. That may hold another text by now. */
static label _Atomic recent_labels[1 << CACHE_BITS];

static THREAD_LOCAL uint32_t too_deep; /* scopes that are open but have no slot */
THREAD_LOCAL struct model_scope thread_model;

static void catch_up_backstage(void *unused)
{
    lifecycle_ensure_started();
    if (atomic_load(&session->is_open))
        session_catch_up();
}

static NEVER_INLINE label learn_label(const char *text, label _Atomic *recent)
{
    if (config.options.level == LEVEL_OFF)
        return NULL;
    size_t size_before = names_list().size;
    label name = names_keep(NAME_LABEL, CATEGORY_OTHER, text);
    if (names_list().size != size_before)
        backstage_run(catch_up_backstage, NULL);
    atomic_store_explicit(recent, name, memory_order_release);
    return name;
}

ALWAYS_INLINE label find_label(const char *text)
{
    text = text ? text : "";
    label _Atomic *recent = &recent_labels[slot_of((uintptr_t)text, CACHE_BITS)];
    label name = atomic_load_explicit(recent, memory_order_acquire);
    return LIKELY(name && strcmp(name->text, text) == 0) ? name : learn_label(text, recent);
}

label annotation_label(const char *text)
{
    return find_label(text);
}

struct search {
    struct recorder *recorder;
};

static void find_recorder_backstage(void *argument)
{
    struct search *search = argument;
    lifecycle_ensure_started();
    log_complaint();
    if (config.options.level == LEVEL_OFF)
        return;
    if ((search->recorder = recorder_for_annotations((uintptr_t)search)))
        recorder_service(search->recorder);
    else
        atomic_fetch_add(&session->lost_annotations, 1);
}

static COLD struct recorder *find_recorder(void)
{
    struct search search = {NULL};
    if (!lifecycle_has_started() || config.options.level != LEVEL_OFF)
        backstage_run(find_recorder_backstage, &search);
    return search.recorder;
}

ALWAYS_INLINE struct recorder *own_recorder(void)
{
    struct recorder *recorder = thread_annotations;
    return LIKELY(recorder && gate_is_open(recorder)) ? recorder : find_recorder();
}

ALWAYS_INLINE void shut_gate(struct recorder *recorder)
{
    gate_set(recorder, (uintptr_t)__builtin_dwarf_cfa());
}

ALWAYS_INLINE void finish(struct recorder *recorder, uint32_t words, uint64_t now)
{
    if (UNLIKELY(recorder_needs_service(recorder, words, now)))
        call_service(recorder);
    else
        gate_set(recorder, GATE_OPEN);
}

static COLD int note_too_deep(struct recorder *recorder)
{
    atomic_fetch_add(&session->lost_annotations, 1);
    gate_set(recorder, GATE_OPEN);
    return (int)(RING_OPEN_CALLS + too_deep++);
}

/* `work` may be null. A slot's `parent` remembers how often recording had been switched. */
ALWAYS_INLINE int open_scope(uint32_t kind, uintptr_t tag, const struct work *work)
{
    struct recorder *recorder = own_recorder();
    if (UNLIKELY(!recorder))
        return 0;
    control_run_timers();
    shut_gate(recorder);
    struct ring *ring = recorder->writer.ring;
    uint32_t depth = state_open(ring_state(ring));
    if (UNLIKELY(depth == RING_OPEN_CALLS))
        return note_too_deep(recorder);
    struct open_call *open = open_call_init(&ring->open[depth], tag ? tag : NO_DOMAIN, kind);
    if (work)
        work_store(open->call.work.words, *work);
    SHARED_STORE(open->parent, atomic_load_explicit(&SWITCHES->changes, memory_order_relaxed));
    /* Readers tell the depth from the times, so no scope may start on the tick of its parent. */
    uint64_t now = clock_now();
    ring_open(ring, open,
              UNLIKELY(depth && now <= open[-1].call.start) ? open[-1].call.start + 1 : now);
    gate_set(recorder, GATE_OPEN);
    return (int)depth;
}

int scope_open(enum annotation_kind kind, uintptr_t tag, struct work work)
{
    return open_scope(kind, tag, &work);
}

ALWAYS_INLINE int push(label name, label domain)
{
    if (UNLIKELY(*config.options.step_mark) && name)
        steps_note_name(name->text);
    if (LIKELY(name && !domain && name->id < FUNCTION_LIMIT - ANNOTATION_SHORT))
        return open_scope(ANNOTATION_SHORT + name->id, 0, NULL);
    return scope_open(ANNOTATION_RANGE, (uintptr_t)domain,
                      (struct work){{name ? name->id : 0, domain ? domain->id : 0}});
}

int annotation_push(label name, label domain)
{
    return push(name, domain);
}

int annotation_push_text(const char *text)
{
    return push(find_label(text), NULL);
}

/* A scope is kept if recording was on at any time in it. */
ALWAYS_INLINE bool is_kept(const struct open_call *open)
{
    return atomic_load_explicit(&SWITCHES->is_on, memory_order_relaxed) ||
           open->parent != atomic_load_explicit(&SWITCHES->changes, memory_order_relaxed);
}

static struct open_call *innermost(struct ring *ring, uintptr_t tag)
{
    for (struct open_call *open = ring->open + state_open(ring_state(ring)); open-- > ring->open;)
        if (open->frame == tag)
            return open;
    return NULL;
}

static NEVER_INLINE int close_any(struct recorder *recorder, uintptr_t tag, uint64_t end)
{
    struct ring *ring = recorder->writer.ring;
    struct open_call *open = too_deep ? NULL : innermost(ring, tag);
    if (!open) {
        gate_set(recorder, GATE_OPEN);
        if (too_deep)
            return (int)(RING_OPEN_CALLS + --too_deep);
        annotation_add(ANNOTATION_STRAY_END, end, end, (struct work){{0}});
        return -1;
    }
    if (!is_kept(open))
        call_flag(&open->call, FLAG_HIDDEN);
    uint32_t words = ring_close(ring, open, ticks_between(open->call.start, end));
    ring_drop_gaps(ring);
    const struct open_call *model = tag == SCOPE_OF_MODEL ? innermost(ring, tag) : NULL;
    if (tag == SCOPE_OF_MODEL)
        thread_model = (struct model_scope){
            model ? (uint32_t)model->call.work.words[ANNOTATION_WORD_MODEL] : 0,
            model && model->call.function == ANNOTATION_MODEL_LOAD};
    finish(recorder, words, end);
    return (int)(open - ring->open);
}

ALWAYS_INLINE int close_scope(uintptr_t tag)
{
    struct recorder *recorder = own_recorder();
    if (UNLIKELY(!recorder))
        return 0;
    control_run_timers();
    shut_gate(recorder);
    uint64_t end = clock_now();
    struct ring *ring = recorder->writer.ring;
    uint64_t state = ring_state(ring);
    uint32_t depth = state_open(state);
    /* The quick way is for a short range that is the innermost, and has no gap beneath it. */
    const struct open_call *open = &ring->open[depth - (depth > 0)];
    uint64_t duration = end - open->call.start;
    if (UNLIKELY(tag || depth - 1 >= RING_OPEN_CALLS - 1 ||
                 open->call.function < ANNOTATION_SHORT || (depth > 1 && !open[-1].frame) ||
                 duration >> RECORD_DURATION_BITS ||
                 !atomic_load_explicit(&SWITCHES->is_on, memory_order_relaxed)))
        return close_any(recorder, tag ? tag : NO_DOMAIN, end);
    finish(recorder, ring_close_simply(ring, open, state, duration, false), end);
    return (int)depth - 1;
}

int scope_close(uintptr_t tag)
{
    return close_scope(tag);
}

int annotation_pop(label domain)
{
    return close_scope((uintptr_t)domain);
}

void annotation_add(enum annotation_kind kind, uint64_t start, uint64_t end, struct work work)
{
    struct recorder *recorder = own_recorder();
    if (!recorder)
        return;
    control_run_timers();
    if (kind != ANNOTATION_ENDED && !atomic_load(&SWITCHES->is_on))
        return;
    shut_gate(recorder);
    struct call call = {
        .start = start, .function = kind, .duration = ticks_between(start, end), .work = work};
    finish(recorder, ring_push(recorder->writer.ring, &call), end);
}

bool annotation_is_ready(void)
{
    return own_recorder();
}
