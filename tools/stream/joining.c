/* Joins a call with those beneath it. It is held until their ticks add up to its nested ticks. */
#include <stdlib.h>

#include "dump/read/legacy.h"
#include "tools/stream/stages.h"

struct joined_call {
    struct operation operation;
    struct device_span span;
    uint64_t record[RECORD_MAX_WORDS];
    struct joined_call *next_spare;
};

struct joining_thread {
    bool is_inside;  /* a call that stands for those beneath it, */
    uint16_t level;  /* at this level */
    uint64_t unseen; /* its ticks in calls yet to come, while it is held */
    struct joined_call *held;
};

static void complete_flags(struct operation *operation)
{
    const struct function_facts *function = operation->function;
    const struct trace *trace = operation_trace(operation);
    if (function->traits & TRAIT_BLOCKS && operation->direction != DIRECTION_D2D)
        operation->flags |= FLAG_BLOCKS;
    if (trace->process.has_facts)
        return;
    struct legacy_call call = {trace_function(trace, function->id),
                               operation->direction,
                               operation->bytes,
                               operation->start_ns,
                               operation->duration_ns,
                               operation->span_count,
                               operation->span_count ? operation->spans->start_ns : 0,
                               operation->device_ns};
    operation->flags |= (uint16_t)legacy_call_flags(trace, &call);
}

ALWAYS_INLINE void give(struct batch *batch, struct operation *operation)
{
    if (operation->function->role == ROLE_COPY || operation->function->role == ROLE_OTHER_WORK)
        complete_flags(operation);
    *VECTOR_ADD(batch->outer_calls, struct operation *) = operation;
}

static void release(struct joining *joining, struct joining_thread *thread, struct batch *batch)
{
    struct joined_call *joined = VECTOR_ADD(batch->joined, struct joined_call);
    joined->operation = thread->held->operation;
    joined->span = thread->held->span;
    record_copy(joined->record, thread->held->record);
    joined->operation.spans = &joined->span;
    joined->operation.record = joined->record;
    give(batch, &joined->operation);
    thread->unseen = 0;
    thread->held->next_spare = joining->spare;
    joining->spare = thread->held;
    joining->held--;
}

static void take_spans(struct joined_call *outer, const struct operation *from)
{
    if (!from->span_count)
        return;
    struct device_span more = operation_extent(from);
    if (outer->operation.span_count)
        outer->span.duration_ns += more.duration_ns;
    else
        outer->span = more;
    outer->operation.span_count = 1;
    outer->operation.device_ns += from->device_ns;
}

static COLD void take_field(struct joined_call *outer, const struct operation *inner,
                            enum field field)
{
    struct call call;
    record_read(outer->record, &call);
    call_set(&call, field, record_get(inner->record, field, 0));
    record_write(outer->record, &call, call.duration);
}

/* Fills in what the outer call lacks, from one that it handed its work to. */
static void absorb(struct joined_call *joined, const struct operation *inner)
{
    struct operation *outer = &joined->operation;
    outer->kernel = outer->kernel ? outer->kernel : inner->kernel;
    outer->bytes = outer->bytes ? outer->bytes : inner->bytes;
    outer->direction = outer->direction ? outer->direction : inner->direction;
    outer->device = outer->device != NO_ORDINAL ? outer->device : inner->device;
    outer->flags |= inner->flags & FLAG_PAGEABLE;
    if (record_has(inner->record, FIELD_ALLOCATED) && !record_has(joined->record, FIELD_ALLOCATED))
        take_field(joined, inner, FIELD_ALLOCATED);
    take_spans(joined, inner);
}

static void see_inner(struct joining *joining, struct joining_thread *thread,
                      const struct operation *inner, struct batch *batch)
{
    thread->held->operation.waiting_ns += inner->waiting_ns;
    if (inner->function->role == thread->held->operation.function->role || inner->span_count)
        absorb(thread->held, inner);
    uint64_t ticks = record_duration(inner->record);
    uint64_t own_ticks = ticks - LESSER(record_get(inner->record, FIELD_NESTED, 0), ticks);
    if (own_ticks >= thread->unseen)
        release(joining, thread, batch);
    else
        thread->unseen -= own_ticks;
}

/* A failure stands for what it tried, unless it is inside a call, which may have expected it. */
static bool stands_for_inner(const struct operation *operation)
{
    if (operation->flags & FLAG_FAILED)
        return !(operation->marks & MARK_IS_INNER);
    return operation->function->role != ROLE_OTHER &&
           !(operation->flags & (FLAG_UNFINISHED | FLAG_DEFERRED));
}

static void hold(struct joining *joining, struct joining_thread *thread,
                 const struct operation *outer)
{
    thread->held = joining->spare ? joining->spare : must_have(calloc(1, sizeof(*thread->held)));
    joining->spare = thread->held->next_spare;
    thread->held->operation = *outer;
    thread->held->operation.span_count = 0;
    thread->held->operation.device_ns = 0;
    record_copy(thread->held->record, outer->record);
    take_spans(thread->held, outer);
    joining->held++;
}

void joining_resolve(struct joining *joining, struct batch *batch)
{
    /* Room for all at once, so that none moves. */
    batch->joined.size = 0;
    vector_add(&batch->joined,
               (batch->count + (batch->is_last ? joining->held : 0)) * sizeof(struct joined_call));
    batch->joined.size = batch->outer_calls.size = 0;
    BATCH_EACH (operation, batch) {
        struct joining_thread *thread =
            VECTOR_AT(joining->threads, struct joining_thread, operation->thread->number);
        if (UNLIKELY(!operation->id))
            continue;
        if (thread->is_inside && operation->level > thread->level) {
            if (thread->unseen)
                see_inner(joining, thread, operation, batch);
            continue;
        }
        if (UNLIKELY(thread->unseen))
            release(joining, thread, batch);
        thread->is_inside = operation->marks & MARK_HAS_INNER && stands_for_inner(operation);
        thread->level = operation->level;
        if (thread->is_inside && (thread->unseen = record_get(operation->record, FIELD_NESTED, 0)))
            hold(joining, thread, operation);
        else
            give(batch, operation);
    }
    if (batch->is_last)
        VECTOR_EACH (struct joining_thread, thread, joining->threads)
            if (thread->unseen)
                release(joining, thread, batch);
}

void joining_free(struct joining *joining)
{
    for (struct joined_call *call; (call = joining->spare); free(call))
        joining->spare = call->next_spare;
    vector_free(&joining->threads);
}
