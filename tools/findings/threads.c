/* Keeps each thread's state, and tells the rules of its events. */
#include <stdlib.h>

#include "tools/base/messages.h"
#include "tools/findings/rule.h"

/* Beyond this many, all threads start afresh. */
#define THREAD_LIMIT 4096

void event_tell(struct event *event)
{
    struct thread_state *thread = event->thread;
    pending_judge(event);
    FIELDS_EACH (rule, event->sweep->listeners[event->role])
        rules[rule]->see(event, thread->of_rule[rule], event->process->of_rule[rule]);
    pending_update(event);
    thread->last_end_ns = event->end_ns;
    thread->setup_ns = 0;
}

void thread_release(struct thread_state *thread)
{
    if (thread->outer_nested > 0)
        event_tell(&thread->outer);
    thread->outer_nested = 0;
}

void *state_new(size_t size)
{
    return size ? must_have(calloc(1, size)) : NULL;
}

static void end_thread(struct thread_state *thread)
{
    thread_release(thread);
    stretch_end(thread, thread->last_end_ns, 0);
    for (size_t rule = 0; rule < RULE_COUNT; rule++)
        free(thread->of_rule[rule]);
}

void threads_end(struct sweep *sweep)
{
    for (size_t i = 0; sweep->threads.count && i < 1UL << sweep->threads.bits; i++) {
        struct thread_state *thread = (void *)sweep->threads.entries[i].value;
        if (sweep->threads.entries[i].first) {
            end_thread(thread);
            free(thread);
        }
    }
    map_free(&sweep->threads);
}

/* What a thread did before a pause tells nothing of what follows it. */
struct thread_state *thread_of(struct sweep *sweep, struct process_state *process, uint64_t tid)
{
    if (sweep->threads.count > THREAD_LIMIT)
        threads_end(sweep);
    uint64_t *slot = map_at(&sweep->threads, (uintptr_t)process, tid);
    must(sweep->threads.error);
    struct thread_state *thread = (void *)*slot;
    if (thread && thread->window == process->window)
        return thread;
    uint64_t serial = thread ? thread->serial : ++sweep->thread_serial;
    if (thread)
        end_thread(thread);
    else
        *slot = (uintptr_t)(thread = must_have(malloc(sizeof(*thread))));
    *thread = (struct thread_state){.serial = serial, .window = process->window};
    for (size_t rule = 0; rule < RULE_COUNT; rule++)
        thread->of_rule[rule] = state_new(rules[rule]->thread_size);
    return thread;
}
