/* Follows which launches may still be running, which the calls alone tell only roughly. */
#include "tools/findings/rule.h"

/* Shorter work lets the device run dry while the host is slow. */
#define LONG_WORK_NS MILLISECOND

/* A call that outlasts the work and blocks may have been waiting for it. */
static uint64_t hidden_ns(const struct event *event)
{
    const struct cover *cover = &event->process->cover;
    if (event->start_ns >= cover->to_ns || (event->blocks && event->end_ns >= cover->to_ns) ||
        (event->device != NO_ORDINAL && event->device != cover->device))
        return 0;
    return less_or_zero(LESSER(event->end_ns, cover->to_ns),
                        GREATER(event->start_ns, cover->from_ns));
}

static void add_cover(struct cover *cover, uint64_t from_ns, uint64_t ns, uint64_t device)
{
    if (ns < LONG_WORK_NS)
        return;
    if (device != cover->device || from_ns > cover->to_ns + ns / 8)
        *cover = (struct cover){from_ns, 0, device};
    cover->to_ns = GREATER(cover->to_ns, from_ns + ns);
}

void pending_judge(struct event *event)
{
    const struct thread_state *thread = event->thread;
    bool may_block = event->role == ROLE_COPY || event->role == ROLE_OTHER_WORK;
    event->blocks = may_block ? event->call->flags & FLAG_BLOCKS : event->role == ROLE_WAIT;
    event->hidden_ns = hidden_ns(event);
    if (event->role != ROLE_WAIT)
        return;
    event->is_in_vain =
        event->device != NO_ORDINAL && thread->last_wait.device == event->device &&
        thread->last_wait.asked == event->process->asked + 1 &&
        (thread->last_wait.stream == event->stream || thread->last_wait.stream == NO_ORDINAL);
}

static void add_launch(struct process_state *process, const struct event *event)
{
    size_t i = 0;
    while (i < process->pending_count && (process->pending[i].stream != event->stream ||
                                          process->pending[i].device != event->device))
        i++;
    if (i == PENDING_STREAMS) {
        /* Only a wait for the whole device ends the work of streams that have no room. */
        process->pending[--i].stream = NO_ORDINAL;
    } else if (i == process->pending_count) {
        process->pending[process->pending_count++] =
            (struct pending_launches){event->stream, event->device, 0};
    }
    process->pending[i].launches++;
    process->has_untimed |= !event->has_span;
}

/* A wait for an event is taken to end the oldest launch, and no more. */
static void end_launches(struct process_state *process, const struct event *event)
{
    bool is_for_event = event->device == NO_ORDINAL && event->stream == NO_ORDINAL;
    if (!process->has_untimed && process->spans_end_ns <= event->end_ns)
        process->pending_count = 0;
    size_t kept = 0;
    for (size_t i = 0; i < process->pending_count; i++) {
        struct pending_launches pending = process->pending[i];
        if (is_for_event)
            pending.launches -= i == 0 && !event->thread->has_just_read;
        else if (pending.device == event->device &&
                 (event->stream == NO_ORDINAL || pending.stream == event->stream))
            pending.launches = 0;
        if (pending.launches)
            process->pending[kept++] = pending;
    }
    process->pending_count = kept;
    process->has_untimed &= kept > 0;
}

static void add_work(const struct event *event)
{
    struct process_state *process = event->process;
    struct stretch *stretch = &event->thread->stretch;
    process->works++;
    process->asked++;
    event->thread->has_just_read = event->direction == DIRECTION_D2H;
    if (event->role == ROLE_LAUNCH) {
        process->launches++;
        add_launch(process, event);
        stretch->start_ns = stretch->launches++ ? stretch->start_ns : event->start_ns;
        stretch->timed += event->has_span;
        add_cover(&process->cover, event->span_start_ns, event->span_ns, event->device);
    }
    if (!event->has_span)
        return;
    uint64_t end_ns = event->span_start_ns + event->span_ns;
    stretch->busy_ns += stretch->launches ? event->span_ns : 0;
    process->spans_end_ns = GREATER(process->spans_end_ns, end_ns);
    uint32_t device = event->call->spans->device;
    if (device) {
        uint64_t *device_end_ns = VECTOR_AT(event->sweep->device_ends_ns, uint64_t, device);
        *device_end_ns = GREATER(*device_end_ns, end_ns);
        process->device = device;
    }
}

void pending_update(const struct event *event)
{
    struct thread_state *thread = event->thread;
    if (1U << event->role & ROLES_OF_WORK)
        add_work(event);
    if (event->role == ROLE_WAIT) {
        /* One more than the count, so that a thread that has never waited matches nothing. */
        thread->last_wait =
            (struct last_wait){event->stream, event->device, event->process->asked + 1};
    }
    if (event->role == ROLE_WAIT && thread->stretch.timed < thread->stretch.launches)
        add_cover(&event->process->cover, event->start_ns, event_ns(event), event->device);
    if (event->blocks) {
        end_launches(event->process, event);
        if (thread->stretch.launches)
            stretch_end(thread, event->end_ns, event_ns(event));
    }
}
