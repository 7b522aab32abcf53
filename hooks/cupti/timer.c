/* The steps around the driver's calls while CUPTI traces them. Otherwise events time them. */
#include <string.h>

#include "buffer/clock.h"
#include "hooks/cupti/cupti.h"
#include "hooks/gpu/timer_state.h"
#include "hooks/work_lists.h"

/* Flushing after waits takes at most this share of the time, but comes at least this often. */
#define FLUSH_SHARE 100
#define LONGEST_FLUSH_GAP_NS 100000000

#define NO_PLACE UINT32_MAX

static THREAD_LOCAL struct {
    const struct call *call; /* while the thread is in a traced call */
    uint32_t tid;
    uint32_t place;
    uint64_t word; /* the one with its kernel, as it was stored */
} traced;

bool cupti_traces(const char *symbol)
{
    static const char *const stems[] = {"cuLaunchKernel", "cuLaunchCooperativeKernel",
                                        "cuGraphLaunch", "cuMemcpy", "cuMemset"};
    for (size_t i = 0; i < COUNT_OF(stems); i++)
        if (strncmp(symbol, stems[i], strlen(stems[i])) == 0)
            return true;
    return false;
}

/* CUPTI has no record of what asks nothing of the device. */
static uint64_t records_expected(const struct call *call)
{
    if (call_has(call, FIELD_LIST))
        return work_list_size(call_get(call, FIELD_LIST, 0));
    return call_get(call, FIELD_BYTES, 1) && call_get(call, FIELD_DIRECTION, 0) != DIRECTION_H2H;
}

void cupti_on_call(void *user, uint32_t domain, uint32_t id, const struct cupti_callback *callback)
{
    const struct call *call = traced.call;
    if (!call || callback->site != CUPTI_SITE_ENTER)
        return;
    traced.word = call->work.words[1];
    traced.place = cupti_call_add(&(struct traced_call){callback->correlation,
                                                        (uint32_t)call_get(call, FIELD_LIST, 0),
                                                        (uint16_t)call->function,
                                                        0,
                                                        traced.tid,
                                                        records_expected(call),
                                                        call->start,
                                                        {call->work.words[0], traced.word}});
}

/* The usual steps take less time than reading the clock around them would. */
static NEVER_INLINE void measure(DECODER((*step)), struct invocation *invocation,
                                 const struct function *function)
{
    uint64_t start = clock_now();
    step(invocation, function);
    call_increase(invocation->call, FIELD_OWN_AROUND, ticks_between(start, clock_now()));
}

static DECODER(events_begin)
{
    measure(timing_of_work.before, invocation, function);
}

static DECODER(events_end)
{
    measure(timing_of_work.after, invocation, function);
}

/* CUPTI would set the driver up if the host has not, and must keep out of a capture. */
static DECODER(start_tracing)
{
    struct visit visit;
    uint64_t context = 0;
    if (!visit_begin(&visit, timer_library(invocation, function), invocation->sink, true))
        return;
    if (visit_current(&visit, &context))
        cupti_start(invocation);
    visit_end(&visit);
}

static DECODER(work_begin)
{
    enum cupti_state state = atomic_load(&cupti_state);
    if (call_is(invocation->call, FLAG_DEFERRED))
        return;
    if (UNLIKELY(state == CUPTI_UNTRIED || state == CUPTI_PAUSED)) {
        measure(start_tracing, invocation, function);
        state = atomic_load(&cupti_state);
    }
    if (state != CUPTI_TRACING) {
        events_begin(invocation, function);
        return;
    }
    traced.call = invocation->call;
    traced.tid = invocation->sink->tid;
    traced.place = NO_PLACE;
}

static DECODER(collect)
{
    cupti_collect(invocation->sink, invocation->linker, 0);
}

static DECODER(work_end)
{
    const struct call *call = invocation->call;
    if (traced.call == call) {
        traced.call = NULL;
        if (UNLIKELY(traced.word != call->work.words[1]) && traced.place != NO_PLACE)
            cupti_call_rename(traced.place, call->work.words[1]);
        if (timer_succeeded(invocation))
            invocation->sink->ask(invocation->sink, records_expected(call));
        else if (traced.place != NO_PLACE)
            cupti_call_set_owed(traced.place, 0);
        if (UNLIKELY(function->traits & TRAIT_BLOCKS))
            measure(cupti_tracer.waited, invocation, function);
    } else if (!call_is(call, FLAG_DEFERRED)) {
        events_end(invocation, function);
    }
    if (UNLIKELY(atomic_load_explicit(&cupti_returned, memory_order_relaxed)))
        measure(collect, invocation, function);
}

static const struct timing *timing_for(const char *name)
{
    static const struct timing traced_work = {work_begin, work_end};
    static const struct timing other_work = {events_begin, events_end};
    return cupti_traces(name) ? &traced_work : &other_work;
}

static void flush(struct invocation *invocation, const struct function *function, bool pauses)
{
    struct visit visit;
    if (!visit_begin(&visit, timer_library(invocation, function), invocation->sink, false))
        return;
    (pauses ? cupti_pause : cupti_flush)();
    visit_end(&visit);
}

/* CUPTI returns a buffer by itself only when that is full. */
static DECODER(waited)
{
    static _Atomic uint64_t due_ns;
    bool pauses = atomic_load(&cupti_state) == CUPTI_TRACING &&
                  call_is(invocation->call, FLAG_HIDDEN) && invocation->linker->is_paused();
    uint64_t start_ns = pauses || cupti_has_buffers() ? clock_monotonic_ns() : 0;
    if (pauses || start_ns > atomic_load(&due_ns)) {
        flush(invocation, function, pauses);
        uint64_t end_ns = clock_monotonic_ns();
        atomic_store(&due_ns,
                     end_ns + LESSER((end_ns - start_ns) * FLUSH_SHARE, LONGEST_FLUSH_GAP_NS));
    }
    collect(invocation, function);
}

static DECODER(context_ends)
{
    if (cupti_has_buffers())
        flush(invocation, function, false);
    cupti_collect(invocation->sink, invocation->linker, PATIENCE_AT_WAITS);
}

static void drain(struct span_sink *sink, const struct linker *linker)
{
    cupti_end();
    cupti_collect(sink, linker, PATIENCE_AT_WAITS);
}

const struct tracer cupti_tracer = {timing_for, waited, context_ends, drain, cupti_forget};
