/* Keeps each thread's state, and tells the rules of its calls. */
#include <stdlib.h>

#include "dump/read/windows.h"
#include "tools/findings/rule.h"

/* Beyond this many, all threads start afresh. */
#define KEPT_THREADS 4096

#define MANY_CLAIMS 1024

static COLD void enter_window(struct process_state *process, uint64_t now_ns)
{
    uint64_t pause_ns = windows_next_pause_ns(process->trace, now_ns - process->offset_ns);
    process->window++;
    process->window_end_ns = pause_ns == NEVER ? NEVER : process->offset_ns + pause_ns;
    process->pending_count = 0;
    process->has_untimed = false;
}

static void end_thread(struct sweep *sweep, struct thread_state **thread)
{
    if (!*thread)
        return;
    stretch_end(*thread, (*thread)->last_end_ns, 0);
    for (size_t rule = 0; rule < RULE_COUNT; rule++)
        free((*thread)->of_rule[rule]);
    free(*thread);
    *thread = NULL;
    sweep->thread_count--;
}

void threads_end(struct sweep *sweep)
{
    VECTOR_EACH (struct thread_state *, thread, sweep->threads)
        end_thread(sweep, thread);
}

/* What a thread did before a pause tells nothing of what follows it. */
static COLD struct thread_state *start_thread(struct sweep *sweep,
                                              const struct process_state *process, uint32_t number)
{
    if (sweep->thread_count > KEPT_THREADS)
        threads_end(sweep);
    struct thread_state **thread = VECTOR_AT(sweep->threads, struct thread_state *, number);
    end_thread(sweep, thread);
    *thread = state_new(sizeof(**thread));
    **thread = (struct thread_state){.serial = number + 1, .window = process->window};
    for (size_t rule = 0; rule < RULE_COUNT; rule++)
        (*thread)->of_rule[rule] = state_new(rules[rule]->thread_size);
    sweep->thread_count++;
    return *thread;
}

ALWAYS_INLINE void see_other(struct process_state *process, struct thread_state *thread,
                             const struct operation *call)
{
    process->asked += call->stream != NO_ORDINAL;
    if (call->marks & MARK_IS_INNER)
        return;
    thread->setup_ns += call->marks & MARK_HAS_INNER ? 0 : call->duration_ns;
    process->other_ns += call->duration_ns;
    if (call->duration_ns > process->longest_other_ns) {
        process->longest_other_ns = call->duration_ns;
        process->longest_other = call->function->name;
    }
}

ALWAYS_INLINE void tell(struct sweep *sweep, struct process_state *process,
                        struct thread_state *thread, const struct operation *call, enum role role)
{
    struct event event = {sweep,
                          process,
                          thread,
                          call,
                          role,
                          call->direction,
                          call->start_ns,
                          call->start_ns + call->duration_ns,
                          call->bytes,
                          call->device,
                          call->stream,
                          .has_span = call->span_count,
                          .span_start_ns = call->span_count ? call->spans->start_ns : 0,
                          .span_ns = call->device_ns};
    /* A wait that comes back "not ready" had a time limit. */
    if (role == ROLE_WAIT && event_status(&event))
        event.role = ROLE_QUERY;
    pending_judge(&event);
    FIELDS_EACH (rule, sweep->listeners[event.role])
        rules[rule]->see(&event, thread->of_rule[rule], process->of_rule[rule]);
    pending_update(&event);
    thread->last_end_ns = event.end_ns;
    thread->setup_ns = 0;
}

/* To the rules, a call that only names an event has no role. */
ALWAYS_INLINE enum role role_of(const struct operation *call)
{
    enum role role = call->function->role;
    if (UNLIKELY(call->flags & (FLAG_FAILED | FLAG_UNFINISHED | FLAG_DEFERRED)))
        return call->flags & FLAG_FAILED && !(call->marks & MARK_IS_INNER) ? ROLE_FAILURE
                                                                           : ROLE_OTHER;
    return role == ROLE_RECORD || role == ROLE_FOLLOW ? ROLE_OTHER : role;
}

bool sweep_see(const struct task *task, const struct batch *batch)
{
    struct sweep *sweep = task->state;
    const struct operation *const *calls = (const void *)batch->outer_calls.data;
    size_t count = VECTOR_COUNT(batch->outer_calls, void *);
    bool has_many_claims = sweep->book.counts[LAUNCH_BOUND] >= MANY_CLAIMS;
    for (size_t i = 0; i < count; i++) {
        if (has_many_claims && i % PREFETCHED_CALLS == 0)
            claims_prefetch(&sweep->book, calls + i, LESSER(count - i, PREFETCHED_CALLS));
        const struct operation *call = calls[i];
        struct process_state *process = &sweep->processes[call->thread->process->number];
        if (UNLIKELY(call->start_ns >= process->window_end_ns))
            enter_window(process, call->start_ns);
        struct thread_state *thread =
            *VECTOR_AT(sweep->threads, struct thread_state *, call->thread->number);
        if (UNLIKELY(!thread || thread->window != process->window))
            thread = start_thread(sweep, process, call->thread->number);
        enum role role = role_of(call);
        if (role == ROLE_OTHER)
            see_other(process, thread, call);
        else
            tell(sweep, process, thread, call, role);
    }
    return true;
}
