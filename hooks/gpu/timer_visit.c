/* Lets the timer call a runtime without being noticed: by a capture, or in the thread's state. */
#include "hooks/gpu/timer_state.h"

/* In steps of about 0.1 ms. A visit can only last so long if the runtime's queue is full. */
#define CAPTURE_PATIENCE 50000

enum { CAPTURE_UNMATCHED = 903, CAPTURE_WRONG_THREAD = 908 };

/*
 * Each side raises its own count and then reads the other's, so one of them sees the other. These
 * captures outlast those of streams.c: from before the first call until after the last.
 */
static struct gate {
    _Atomic uint64_t visits;
    _Atomic uint64_t captures;
    struct handle_map origins; /* the streams on which they began */
} gates[VENDOR_COUNT];

static int32_t call(const struct library *library, enum event_call which, uint64_t first,
                    uint64_t second, uint64_t third)
{
    uintptr_t real = library->calls[which];
    return real ? ((int32_t(*)(uint64_t, uint64_t, uint64_t))real)(first, second, third) : 0;
}

bool timer_is_fresh(struct invocation *invocation, const struct function *function)
{
    const struct library *library = timer_library(invocation, function);
    uint64_t context = 0;
    return library && context_next(NULL) &&
           !atomic_load(&gates[function->runtime->vendor].captures) &&
           call(library, CONTEXT_GET, (uintptr_t)&context, 0, 0) ==
               function->runtime->not_initialized;
}

int32_t visit_call(struct visit *visit, enum event_call which, uint64_t first, uint64_t second,
                   uint64_t third)
{
    int32_t status = call(visit->library, which, first, second, third);
    visit->has_missed |= status != 0;
    return status;
}

static struct gate *gate_of(const struct visit *visit)
{
    return &gates[visit->library->runtime->vendor];
}

bool visit_must_end(const struct visit *visit)
{
    return atomic_load(&gate_of(visit)->captures);
}

/*
 * HIP before 7 overwrites its last error with the result of every call but the peek, and nothing
 * can put one back. So an error that is waiting keeps us away. "Not ready" is the usual state of a
 * host that polls, and may go if the host's own call is about to overwrite it anyway.
 */
bool visit_begin(struct visit *visit, const struct library *library, struct span_sink *sink,
                 bool precedes_call)
{
    if (!library || (library->api->needs_context && gpu_device(library->runtime) == NO_DEVICE))
        return false;
    *visit = (struct visit){.library = library, .sink = sink};
    atomic_fetch_add(&gate_of(visit)->visits, 1);
    if (!visit_must_end(visit)) {
        visit->error = call(library, ERROR_PEEK, 0, 0, 0);
        if (!visit->error || library->calls[ERROR_PERSISTS] ||
            (precedes_call && visit->error == library->runtime->not_ready))
            return true;
    }
    atomic_fetch_sub(&gate_of(visit)->visits, 1);
    return false;
}

void visit_end(struct visit *visit)
{
    if (visit->current != visit->hosts_context)
        visit_call(visit, CONTEXT_SET, visit->hosts_context, 0, 0);
    if (visit->has_missed && !visit->error)
        visit_call(visit, ERROR_CLEAR, 0, 0, 0);
    /* From HIP 7 on, hipExtGetLastError() gives the result of the last call, and the peek's too. */
    if (visit->library->runtime->vendor == VENDOR_AMD && (visit->has_missed || visit->error))
        visit_call(visit, CONTEXT_GET, (uintptr_t)&visit->current, 0, 0);
    atomic_fetch_sub(&gate_of(visit)->visits, 1);
}

bool visit_current(struct visit *visit, uint64_t *context)
{
    if (!visit->knows_current) {
        visit->knows_current =
            !visit_call(visit, CONTEXT_GET, (uintptr_t)&visit->hosts_context, 0, 0);
        visit->current = visit->hosts_context;
    }
    *context = visit->hosts_context;
    return visit->knows_current;
}

bool visit_enter(struct visit *visit, uint64_t context)
{
    uint64_t hosts;
    if (!visit_current(visit, &hosts) ||
        (context != visit->current && visit_call(visit, CONTEXT_SET, context, 0, 0)))
        return false;
    visit->current = context;
    return true;
}

/* Only a thread's own default stream can be captured, of those that have no handle. */
static uint64_t origin_of(uint64_t stream)
{
    return stream > HANDLE_PER_THREAD ? stream : (uintptr_t)gpu_currents;
}

static DECODER(capture_begin)
{
    struct gate *gate = &gates[function->runtime->vendor];
    atomic_fetch_add(&gate->captures, 1);
    for (unsigned attempt = 0; atomic_load(&gate->visits) && attempt < CAPTURE_PATIENCE; attempt++)
        wait_briefly(attempt);
}

static DECODER(capture_begun)
{
    struct gate *gate = &gates[function->runtime->vendor];
    uint64_t origin = origin_of(argument(invocation, 1));
    if (timer_succeeded(invocation) && !handle_map_first(&gate->origins, origin))
        handle_map_create(&gate->origins, origin, (struct handle_value){1, 0});
    else
        atomic_fetch_sub(&gate->captures, 1);
}

void timer_capture_over(const struct function *function, uint64_t stream)
{
    struct gate *gate = &gates[function->runtime->vendor];
    struct handle_value unused;
    if (handle_map_release(&gate->origins, origin_of(stream), &unused))
        atomic_fetch_sub(&gate->captures, 1);
}

/* A capture that was invalidated ends with an error. */
static DECODER(capture_ended)
{
    int32_t status = (int32_t)invocation->result[0];
    if (status != CAPTURE_UNMATCHED && status != CAPTURE_WRONG_THREAD)
        timer_capture_over(function, argument(invocation, 1));
}

const struct timing timing_of_capture_begin = {capture_begin, capture_begun};
const struct timing timing_of_capture_end = {NULL, capture_ended};

void timer_forget_captures(void)
{
    for (size_t i = 0; i < VENDOR_COUNT; i++)
        gates[i] = (struct gate){0};
}
