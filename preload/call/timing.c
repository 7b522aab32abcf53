/* The host's vector registers may be live here, so nothing uses them. */
#include "preload/call/timing.h"

#include <errno.h>
#include <stdlib.h>

#include "hooks/cupti/cupti.h"
#include "preload/base/slow_path.h"
#include "preload/intercept/binding.h"
#include "preload/session/config.h"
#include "preload/session/session.h"

#define TIMER_LIMIT 8

static const struct timing *timings[SITE_LIMIT];
static const struct timer *_Atomic timers[TIMER_LIMIT]; /* those in use */

static void drain(void);

void timing_drain_first(void)
{
    (void)atexit(drain);
}

/* Exit handlers run last to first, and by its first work a runtime has registered its own. */
static void note_timer(const struct timer *timer, bool has_work)
{
    static atomic_bool is_drained[TIMER_LIMIT];
    for (size_t i = 0; i < TIMER_LIMIT; i++) {
        const struct timer *found = NULL;
        if (!atomic_compare_exchange_strong(&timers[i], &found, timer) && found != timer)
            continue;
        if (has_work && !atomic_exchange(&is_drained[i], true))
            timing_drain_first();
        return;
    }
}

bool timing_prepare(const struct site *site)
{
    const struct function *function = site->function;
    const struct runtime *runtime = function->runtime;
    if (!runtime->timer && runtime->api && !runtime->is_timed_below && timing_is_wanted(function)) {
        OUT_STRING(note, 256);
        out_format(&note, "device times for %s, which has host times only", runtime->api);
        names_add(NAME_UNSEEN, CATEGORY_OTHER, out_string(&note));
    }
    if (!runtime->timer)
        return false;
    if (!config.options.times_by_events)
        cupti_allow();
    note_timer(runtime->timer, timing_is_wanted(function));
    SHARED_STORE(timings[site - sites], runtime->timer->timing_for(function));
    return SHARED_LOAD(timings[site - sites]);
}

void timing_forget(void)
{
    for (size_t i = 0; i < TIMER_LIMIT && atomic_load(&timers[i]); i++)
        atomic_load(&timers[i])->forget();
}

void timing_note_unload(uintptr_t start, uintptr_t end)
{
    for (size_t i = 0; i < TIMER_LIMIT && atomic_load(&timers[i]); i++)
        atomic_load(&timers[i])->unload(start, end);
}

static struct span_sink *sink_of(struct recorder *recorder);

static void drain(void)
{
    struct recorder *recorder = NULL;
    if (atomic_load(&session->is_open))
        recorder = call_find_recorder((uintptr_t)&recorder);
    if (!recorder)
        return;
    int saved_errno = errno;
    gate_set(recorder, (uintptr_t)&recorder);
    for (size_t i = 0; i < TIMER_LIMIT && atomic_load(&timers[i]); i++)
        atomic_load(&timers[i])->drain(sink_of(recorder), &binding_linker);
    gate_set(recorder, GATE_OPEN);
    errno = saved_errno;
}

static void make_span_ring_on_slow_path(void *recorder)
{
    recorder_add_span_ring(recorder);
}

static COLD struct recorder *make_span_ring(struct recorder *recorder)
{
    slow_path_run(make_span_ring_on_slow_path, recorder);
    return recorder->for_spans;
}

ALWAYS_INLINE struct recorder *span_recorder(struct span_sink *sink)
{
    struct recorder *recorder = RECORDER_OF(sink, sink);
    return LIKELY(recorder->for_spans) ? recorder->for_spans : make_span_ring(recorder);
}

static void ask(struct span_sink *sink, uint64_t count)
{
    struct recorder *recorder = span_recorder(sink);
    if (LIKELY(recorder))
        SHARED_STORE(recorder->writer.ring->spans_asked,
                     recorder->writer.ring->spans_asked + count);
}

static void spill_on_slow_path(void *recorder)
{
    recorder_service(recorder);
}

static void add(struct span_sink *sink, const struct span *span)
{
    struct recorder *recorder = span_recorder(sink);
    if (UNLIKELY(!recorder))
        return;
    struct call call;
    span_to_call(span, &call);
    uint32_t words = ring_push(recorder->writer.ring, &call);
    if (UNLIKELY(recorder_needs_service(recorder, words, span->call_start)))
        slow_path_run(spill_on_slow_path, recorder);
}

static struct span_sink *sink_of(struct recorder *recorder)
{
    recorder->sink = (struct span_sink){(uint32_t)recorder->writer.ring->tid, ask, add};
    return &recorder->sink;
}

ALWAYS_INLINE void take_step(struct frame *frame, struct recorder *recorder,
                             void (*step)(struct invocation *, const struct function *))
{
    struct invocation *invocation = &frame->invocation;
    invocation->real = frame->site->real;
    if (!step)
        return;
    int saved_errno = errno;
    invocation->linker = &binding_linker;
    invocation->sink = sink_of(recorder);
    const struct function *function = frame->site->function;
    bool is_measured = !(function->runtime->timer_measures_itself && timing_is_wanted(function));
    uint64_t start = is_measured ? clock_now() : 0;
    step(invocation, function);
    if (is_measured)
        call_increase(invocation->call, FIELD_OWN_AROUND, ticks_between(start, clock_now()));
    errno = saved_errno;
}

uintptr_t timing_before(struct frame *frame)
{
    for (size_t i = 0; i < COUNT_OF(frame->invocation.kept); i++)
        frame->invocation.kept[i] = 0;
    take_step(frame, frame->recorder, SHARED_LOAD(timings[frame->site - sites])->before);
    return frame->invocation.real;
}

void timing_after(struct frame *frame, struct recorder *recorder, uint64_t duration)
{
    SHARED_STORE(frame->invocation.call->duration, duration);
    take_step(frame, recorder, SHARED_LOAD(timings[frame->site - sites])->after);
}
