/*
 * Decides which thread a call is made for. A thread that takes over a stream from another becomes
 * its helper, as PyTorch's autograd thread does, until the two are seen to work side by side.
 * What is learnt also holds for the earlier calls of the batch.
 */
#include <stdlib.h>

#include "tools/stream/stages.h"

/* So many signs of working side by side part two threads, unless a turn without any lies between.
 */
#define SIGNS_TO_PART 2

/* Launches that alternate in runs no longer than this are no turns. */
#define BRIEF_TURN 2

/* How far before its first launch a helper's calls are looked for. */
#define LEAD_IN_CALLS 256

struct turn_so_far {
    uint64_t calls;
    uint64_t launches;
    uint64_t idle_ns;         /* between the calls */
    uint64_t leader_launches; /* since the last of them */
    bool has_leader_scope;    /* one has begun or ended since then */
    bool has_sign;
};

/* Its calls, here, are the outer ones that ask for work or wait. */
struct lane_thread {
    const struct host_thread *host; /* once it has launched */
    uint32_t number;
    uint32_t device; /* of its first launch */
    bool has_launched;
    bool stands_alone;          /* it will never be a helper */
    struct lane_thread *leader; /* or null */
    struct lane_thread *helper; /* the last that was at work for it, or null */
    uint64_t busy_until_ns;     /* its last call, or the last start or end of a scope */
    uint32_t scopes;            /* open ranges and models, */
    uint32_t brief_scopes;      /* and those that it will close itself */
    uint32_t range;             /* the innermost of them */
    uint32_t model;
    uint64_t turns; /* that it has handed back */
    uint32_t signs;
    struct turn_so_far turn;
};

ALWAYS_INLINE struct lane_thread *thread_of(struct lanes *lanes, uint32_t number)
{
    struct lane_thread **thread = VECTOR_AT(lanes->threads, struct lane_thread *, number);
    if (UNLIKELY(!*thread)) {
        *thread = must_have(calloc(1, sizeof(**thread)));
        (*thread)->number = number;
    }
    return *thread;
}

static uint32_t lane_of(const struct lane_thread *thread)
{
    return (thread->leader ? thread->leader : thread)->number;
}

/* Gives the thread's lane to those of the last `count` calls that it has made since then. */
static void revise(struct lanes *lanes, const struct lane_thread *thread, size_t count,
                   uint64_t since_ns)
{
    for (size_t at = lanes->seen; at && count; count--) {
        struct operation *call = &lanes->batch->operations[--at];
        if (call->thread->number == thread->number && call->start_ns >= since_ns)
            call->lane = lane_of(thread);
    }
}

static void set_leader(struct lane_thread *thread, struct lane_thread *leader)
{
    if (thread->leader && thread->leader->helper == thread)
        thread->leader->helper = NULL;
    thread->leader = leader;
    thread->stands_alone = !leader;
    thread->turn = (struct turn_so_far){0};
}

static void note_sign(struct lanes *lanes, struct lane_thread *helper)
{
    helper->turn.has_sign = true;
    if (++helper->signs < SIGNS_TO_PART)
        return;
    helper->leader->stands_alone = true;
    set_leader(helper, NULL);
    revise(lanes, helper, SIZE_MAX, 0);
}

/* The helper goes on after its leader has done something. Did it stop for that? */
static void end_turn(struct lanes *lanes, struct lane_thread *helper, uint64_t idle_ns)
{
    struct turn_so_far turn = helper->turn;
    helper->turn = (struct turn_so_far){0};
    bool alternates =
        !turn.has_leader_scope && turn.launches <= BRIEF_TURN && turn.leader_launches <= BRIEF_TURN;
    bool kept_pace =
        !turn.leader_launches && turn.calls > 1 && idle_ns / 2 <= turn.idle_ns / (turn.calls - 1);
    if (alternates || kept_pace) {
        note_sign(lanes, helper);
    } else if (!turn.has_sign) {
        helper->signs = 0;
        helper->turns++;
    }
}

/* Helpers on different devices, as in a backward pass over several, may overlap. */
static void meet_other_helper(struct lanes *lanes, struct lane_thread *helper,
                              struct lane_thread *other, uint64_t now_ns)
{
    if (other->device != helper->device || other->busy_until_ns <= now_ns)
        return;
    if (other->turns <= helper->turns)
        note_sign(lanes, other);
    if (helper->turns <= other->turns)
        note_sign(lanes, helper);
}

/* For a call, and for the start or end of a scope. */
ALWAYS_INLINE void note_activity(struct lanes *lanes, struct lane_thread *thread, uint64_t now_ns)
{
    struct lane_thread *helper = thread->helper;
    if (helper && (helper->busy_until_ns > now_ns || helper->brief_scopes))
        note_sign(lanes, helper);
    if (thread->leader && thread->leader->busy_until_ns > now_ns)
        note_sign(lanes, thread);
    if (thread->leader && thread->leader->helper && thread->leader->helper != thread)
        meet_other_helper(lanes, thread, thread->leader->helper, now_ns);
    if (thread->leader)
        thread->leader->helper = thread;
}

/* A loader that sleeps in a range looks like a caller that waits in one, but for this. */
static bool is_main(const struct lane_thread *thread)
{
    return thread->host->tid == thread->host->process->trace->process.pid;
}

/*
 * A helper leads only if it has a scope to share. A thread without one, such as a loader's, may
 * have slipped in after the one that waits in a scope.
 */
static struct lane_thread *leader_on(const struct fed_stream *stream,
                                     const struct lane_thread *thread)
{
    struct lane_thread *last = stream->thread;
    struct lane_thread *earlier = stream->earlier;
    struct lane_thread *leader = last->leader && !last->scopes ? last->leader : last;
    bool has_slipped_in = !leader->scopes && !is_main(last) && earlier && earlier != thread &&
                          earlier->scopes && earlier->leader != thread;
    return has_slipped_in ? earlier : leader;
}

/*
 * Where a recording or a window begins in a helper's turn, the helper is the first to launch.
 * That shows when it launches again, inside a scope of the older thread.
 */
static bool is_mistaken_for_leader(const struct lane_thread *thread, const struct lane_thread *last)
{
    if (last->leader != thread || !last->scopes || thread->scopes || thread->stands_alone)
        return false;
    const struct trace *trace = thread->host->process->trace;
    return (trace->is_narrowed || trace->was_paused) && last->host->tid < thread->host->tid;
}

static void take_over(struct lanes *lanes, struct lane_thread *thread,
                      const struct fed_stream *stream)
{
    struct lane_thread *last = stream->thread;
    if (is_mistaken_for_leader(thread, last)) {
        set_leader(last, NULL);
        set_leader(thread, last);
        revise(lanes, last, SIZE_MAX, 0);
        revise(lanes, thread, SIZE_MAX, 0);
        return;
    }
    thread->stands_alone |= is_main(thread) || last->leader == thread;
    struct lane_thread *leader = leader_on(stream, thread);
    if (thread->stands_alone || thread->leader == leader)
        return;
    if (thread->leader &&
        (thread->leader == last->leader ? thread->device != last->device
                                        : thread->leader->scopes || !leader->scopes))
        return;
    if (leader->leader) {
        set_leader(leader, NULL);
        revise(lanes, leader, SIZE_MAX, 0);
    }
    set_leader(thread, leader);
    lanes->has_had_helper = true;
    revise(lanes, thread, LEAD_IN_CALLS, leader->busy_until_ns);
}

ALWAYS_INLINE void note_launch(struct lanes *lanes, struct lane_thread *thread,
                               const struct operation *call)
{
    thread->device = thread->has_launched ? thread->device : call->device;
    thread->has_launched = true;
    thread->host = call->thread;
    struct pair key = {(uint64_t)call->thread->process->number << 32 | call->function->family,
                       (uint64_t)call->device << 32 | call->stream};
    struct fed_stream *stream =
        &lanes->streams[slot_of(slot_of(key.key, 64) ^ key.value, LANES_STREAM_BITS)];
    if (UNLIKELY(!stream->thread || stream->key.key != key.key || stream->key.value != key.value)) {
        *stream = (struct fed_stream){key, thread, NULL};
    } else if (stream->thread != thread) {
        take_over(lanes, thread, stream);
        *stream = (struct fed_stream){key, thread, stream->thread};
    }
}

ALWAYS_INLINE void note_call(struct lanes *lanes, struct lane_thread *thread,
                             const struct operation *call)
{
    bool launches = call->function->category == CATEGORY_LAUNCH;
    if (launches)
        note_launch(lanes, thread, call);
    uint64_t idle_ns = call->start_ns - thread->busy_until_ns;
    if (thread->leader && (thread->turn.leader_launches || thread->turn.has_leader_scope))
        end_turn(lanes, thread, idle_ns);
    thread->turn.idle_ns += thread->turn.calls++ ? idle_ns : 0;
    thread->turn.launches += launches;
    if (thread->helper)
        thread->helper->turn.leader_launches += launches;
    note_activity(lanes, thread, call->start_ns);
    thread->busy_until_ns = operation_end_ns(call);
}

ALWAYS_INLINE bool decide_call(void *context, const struct operation *call)
{
    enum {
        OF_DEVICE =
            1 << CATEGORY_LAUNCH | 1 << CATEGORY_MEMCPY | 1 << CATEGORY_MEMSET | 1 << CATEGORY_SYNC
    };
    struct lanes *lanes = context;
    struct lane_thread *thread = thread_of(lanes, call->thread->number);
    if (OF_DEVICE >> call->function->category & 1 && call->start_ns >= thread->busy_until_ns)
        note_call(lanes, thread, call);
    lanes->batch->operations[lanes->seen++].lane = lane_of(thread);
    return true;
}

ALWAYS_INLINE bool decide_event(void *context, const struct scope_event *event)
{
    const struct annotation *scope = &event->annotation;
    if (event->change == SCOPE_UNCHANGED)
        return true;
    struct lane_thread *thread = thread_of(context, event->thread->number);
    uint32_t change = event->change == SCOPE_OPENS ? 1 : UINT32_MAX;
    thread->scopes += change;
    /* Another thread may end such a range, and none has ended an unclosed one. */
    if (scope->kind == ANNOTATION_BEGUN || scope->is_unclosed)
        return true;
    thread->brief_scopes += change;
    if (thread->helper)
        thread->helper->turn.has_leader_scope = true;
    note_activity(context, thread, event->change == SCOPE_OPENS ? scope->start_ns : scope->end_ns);
    return true;
}

ALWAYS_INLINE bool share_with_call(void *context, const struct operation *seen)
{
    struct lanes *lanes = context;
    struct operation *call = &lanes->batch->operations[seen - lanes->batch->operations];
    if (call->lane == call->thread->number)
        return true;
    const struct lane_thread *leader = thread_of(lanes, call->lane);
    call->range = call->range ? call->range : leader->range;
    if (leader->model && (!call->model || call->marks & MARK_TIED_TO_MODEL)) {
        call->model = leader->model;
        call->marks &= (uint8_t)~MARK_TIED_TO_MODEL;
    }
    return true;
}

ALWAYS_INLINE bool share_event(void *lanes, const struct scope_event *event)
{
    struct lane_thread *thread = thread_of(lanes, event->thread->number);
    thread->range = event->range;
    thread->model = event->model;
    return true;
}

static bool has_threads(const struct part *part)
{
    for (size_t i = 0; i < part->traces.count; i++)
        if (part->processes[i].trace->threads > 1)
            return true;
    return false;
}

void lanes_resolve(struct lanes *lanes, struct batch *batch)
{
    if (!has_threads(lanes->part))
        return;
    lanes->batch = batch;
    lanes->seen = 0;
    batch_each(batch, lanes, decide_call, decide_event);
    if (lanes->has_had_helper)
        batch_each(batch, lanes, share_with_call, share_event);
    else
        VECTOR_EACH (const struct scope_event, event, batch->events)
            share_event(lanes, event);
}

void lanes_free(struct lanes *lanes)
{
    VECTOR_EACH (struct lane_thread *, thread, lanes->threads)
        free(*thread);
    vector_free(&lanes->threads);
}
