/* Follows where a lane stops for its device, and what for. */
#include "tools/findings/rule.h"

#define CALLBACK_DELAY_NS 2e6

static bool is_read(const struct event *event)
{
    return 1U << event->role & ROLES_OF_WORK && event->call->direction == DIRECTION_D2H;
}

/*
 * JAX waits outside any call, until a callback says that the kernels are done. Then a thread of its
 * pool reads the result. So the time from the last launch to that read is taken for a wait, unless
 * device times show that the kernels had ended long before.
 */
bool halt_infer_wait(struct process_state *process, const struct operation *copy,
                     struct operation *wait)
{
    struct last_launch launch = process->last_launch;
    double start_ns = (double)copy->start_ns;
    double done_ns = process->replay.busy_until_ns;
    process->last_launch.end_ns = NEVER;
    if (process->replay.callback_ns < (double)launch.end_ns || copy->lane == launch.lane ||
        process->active_ns >= copy->start_ns ||
        (process->is_timed && (done_ns > start_ns || done_ns < start_ns - CALLBACK_DELAY_NS)))
        return false;
    *wait = (struct operation){copy->thread,
                               copy->function,
                               copy->record,
                               .start_ns = process->active_ns,
                               .duration_ns = copy->start_ns - process->active_ns,
                               .device = launch.device,
                               .stream = launch.stream,
                               .lane = launch.lane};
    return true;
}

void halt_judge(struct event *event)
{
    const struct operation *call = event->call;
    const struct last_wait *last = &event->lane->last_wait;
    event->blocks = replay_blocks(call, event->role);
    event->is_in_vain = event->role == ROLE_WAIT && call->device != NO_ORDINAL &&
                        last->device == call->device && last->asked == event->process->asked + 1 &&
                        (last->stream == call->stream || last->stream == NO_ORDINAL);
    event->ends_halt =
        event->lane->halt.blocked_ns && 1U << event->role & ROLES_OF_WORK && !is_read(event);
}

static void see_work(const struct event *event)
{
    struct lane_state *lane = event->lane;
    lane->has_uploaded = event->call->direction == DIRECTION_H2D;
    if (event->role == ROLE_LAUNCH) {
        lane->last_kernel = event->call->kernel;
        lane->keeps_halting = false;
    } else if (is_read(event)) {
        lane->halt.reads++;
        lane->halt.read_bytes += event->call->bytes;
        lane->last_read = spot_of(event->call);
    }
}

void halt_update(const struct event *event, uint64_t drained)
{
    struct lane_state *lane = event->lane;
    struct halt *halt = &lane->halt;
    if (1U << event->role & ROLES_OF_WORK)
        see_work(event);
    if (!event->blocks)
        return;
    /* One more than the count, so that a lane that has never waited matches nothing. */
    if (event->role == ROLE_WAIT)
        lane->last_wait =
            (struct last_wait){event->call->stream, event->call->device, event->process->asked + 1};
    /* Without the first of several uploads' waits, the next would take its place. */
    bool goes_on = lane->keeps_halting && lane->has_uploaded;
    if (!halt->launches && (drained || goes_on)) {
        halt->is_inferred = event->role != event->call->function->role;
        halt->is_hidden = event->role != ROLE_WAIT || lane->has_uploaded;
        halt->place = spot_of(event->call);
        halt->time = (struct period){event->start_ns, event->end_ns, 0};
        lane->keeps_halting = lane->has_uploaded;
    }
    halt->launches += drained;
    halt->blocked_ns += GREATER(event_ns(event), 1);
}
