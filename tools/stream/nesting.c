/*
 * Decides which calls lie inside which, and which one counts for a kernel or a copy: a runtime
 * hands its work on to its driver, where it is seen again and timed.
 */
#include <stdlib.h>

#include "tools/stream/replays.h"
#include "tools/stream/stages.h"

struct enclosing_call {
    uint64_t end_ns;
    uint16_t depth;
    uint8_t counts_as; /* a category, or CATEGORY_OTHER */
};

struct nested_thread {
    struct enclosing_call *calls; /* outermost first */
    uint32_t count;
    uint32_t room;
    struct counted_call {
        uint64_t start_ns;
        uint32_t work; /* 0 if no call around counts as this category */
    } counted[CATEGORY_MEMORY + 1];
};

/* The numbers of a process's work names. */
struct known_work {
    uint32_t *by_kernel;
    uint32_t *by_function; /* and direction */
    uint32_t *by_item;
    size_t kernel_count;
};

static NEVER_INLINE uint32_t number_name(struct part *part, const char *name,
                                         enum category category, enum direction direction)
{
    struct work_name *work =
        set_named(&part->work_names, name, category * DIRECTION_COUNT + direction, sizeof(*work));
    if (!work->number)
        *work =
            (struct work_name){name, category, direction, (uint32_t)set_count(&part->work_names)};
    return work->number;
}

static COLD void know_process(struct known_work *known, const struct traced_process *process)
{
    known->kernel_count = VECTOR_COUNT(process->trace->strings, uint32_t);
    size_t functions = process->function_count * DIRECTION_COUNT;
    size_t items = VECTOR_COUNT(process->trace->lists, struct trace_list);
    known->by_kernel = must_have(calloc(known->kernel_count + functions + items, sizeof(uint32_t)));
    known->by_function = known->by_kernel + known->kernel_count;
    known->by_item = known->by_function + functions;
}

ALWAYS_INLINE struct known_work *known_of(struct nesting *nesting,
                                          const struct traced_process *process)
{
    struct known_work *known =
        VECTOR_ITEMS(nesting->processes, struct known_work) + process->number;
    if (UNLIKELY(!known->by_kernel))
        know_process(known, process);
    return known;
}

ALWAYS_INLINE uint32_t work_of(struct nesting *nesting, const struct operation *operation,
                               enum category category)
{
    struct known_work *known = known_of(nesting, operation->thread->process);
    bool is_launch = category == CATEGORY_LAUNCH;
    enum direction direction = is_launch ? DIRECTION_NONE : operation->direction;
    bool is_named = is_launch && operation->kernel && operation->kernel < known->kernel_count;
    uint32_t *number =
        is_named ? &known->by_kernel[operation->kernel]
                 : &known->by_function[operation->function->id * DIRECTION_COUNT + direction];
    if (UNLIKELY(!*number))
        *number = number_name(
            nesting->part,
            trace_work_name(operation_trace(operation), operation->function->id, operation->kernel),
            category, direction);
    return *number;
}

/* CATEGORY_OTHER if it did no work. A collective with a time of its own is among the kernels. */
ALWAYS_INLINE enum category category_of_work(const struct operation *operation)
{
    enum category category = operation->function->category;
    if (UNLIKELY(operation->flags & FLAG_FAILED ||
                 (operation->flags & FLAG_UNFINISHED && category != CATEGORY_LAUNCH)))
        return CATEGORY_OTHER;
    if (UNLIKELY(category == CATEGORY_COLLECTIVE) && operation->span_count)
        return CATEGORY_LAUNCH;
    return category <= CATEGORY_MEMORY ? category : CATEGORY_OTHER;
}

static uint32_t work_of_item(struct nesting *nesting, const struct traced_process *process,
                             const struct work_item *item)
{
    const struct trace_list *list = (const struct trace_list *)item;
    uint32_t *number = known_of(nesting, process)->by_item + (list - trace_list(process->trace, 0));
    if (UNLIKELY(!*number))
        *number = number_name(nesting->part, replayed_name(process->trace, item),
                              (enum category)item->category, (enum direction)item->direction);
    return *number;
}

/* A graph's launch runs other work than it names. */
static NEVER_INLINE void name_own_work(struct nesting *nesting, struct operation operation)
{
    for (struct device_span *span = operation.spans; operation.span_count--; span++) {
        uint64_t kernel = work_place(&(struct work){{span->work[0], span->work[1]}}, FIELD_KERNEL);
        operation.kernel = (uint32_t)kernel - 1;
        if (span->item)
            span->name = work_of_item(nesting, operation.thread->process, span->item);
        else if (kernel > 1)
            span->name = work_of(nesting, &operation, CATEGORY_LAUNCH);
    }
}

/* Returns whether it counts. What only the layer beneath describes is counted there. */
ALWAYS_INLINE bool count_work(struct nesting *nesting, struct operation *operation,
                              const struct counted_call *outer, enum category category)
{
    if (outer->work) {
        operation->marks |= MARK_REPEATS;
        operation->work = outer->work;
    } else if (!(operation->marks & MARK_HAS_INNER) || operation->span_count || operation->kernel ||
               operation->marks & MARK_HAS_BYTES) {
        bool copies = category == CATEGORY_MEMCPY && operation->id;
        operation->marks |= MARK_COUNTS | (copies ? MARK_COPIES : 0);
        operation->work = work_of(nesting, operation, category);
    }
    for (uint32_t i = 0; i < operation->span_count; i++) {
        operation->spans[i].name = operation->work;
        operation->spans[i].delay_ns += outer->work ? operation->start_ns - outer->start_ns : 0;
    }
    if (UNLIKELY(operation->span_count > 1 || (operation->span_count && operation->spans->item)) &&
        category == CATEGORY_LAUNCH)
        name_own_work(nesting, *operation);
    return operation->marks & MARK_COUNTS;
}

ALWAYS_INLINE void leave_calls_before(struct nesting *nesting, struct nested_thread *thread,
                                      const struct operation *operation)
{
    for (; thread->count; thread->count--) {
        const struct enclosing_call *last = &thread->calls[thread->count - 1];
        if (operation->depth > last->depth && operation->start_ns <= last->end_ns)
            return;
        thread->counted[last->counts_as].work = 0;
        nesting->open_calls--;
    }
}

static void enter_call(struct nested_thread *thread, const struct operation *operation,
                       enum category counts_as)
{
    if (UNLIKELY(thread->count == thread->room)) {
        thread->room = 2 * thread->room + 1;
        thread->calls =
            must_have(reallocarray(thread->calls, thread->room, sizeof(*thread->calls)));
    }
    thread->calls[thread->count++] =
        (struct enclosing_call){operation_end_ns(operation), operation->depth, (uint8_t)counts_as};
    thread->counted[counts_as] = (struct counted_call){operation->start_ns, operation->work};
}

static void resolve_among_others(struct nesting *nesting, struct operation *operation)
{
    struct nested_thread *thread =
        VECTOR_AT(nesting->threads, struct nested_thread, operation->thread->number);
    leave_calls_before(nesting, thread, operation);
    operation->level = (uint16_t)thread->count;
    enum category category = category_of_work(operation);
    bool counts = category != CATEGORY_OTHER &&
                  count_work(nesting, operation, &thread->counted[category], category);
    if (operation->marks & MARK_HAS_INNER || flags_say_running(operation->flags)) {
        enter_call(thread, operation, counts ? category : CATEGORY_OTHER);
        nesting->open_calls++;
    }
}

void nesting_resolve(struct nesting *nesting, struct batch *batch)
{
    VECTOR_AT(nesting->processes, struct known_work, nesting->part->traces.count);
    BATCH_EACH (operation, batch) {
        /* Spans without a row do not tell their depth. */
        if ((nesting->open_calls || operation->marks & MARK_HAS_INNER ||
             operation->flags & FLAG_UNFINISHED) &&
            operation->id) {
            resolve_among_others(nesting, operation);
            continue;
        }
        enum category category = category_of_work(operation);
        if (category != CATEGORY_OTHER)
            count_work(nesting, operation, &(struct counted_call){0}, category);
    }
}

void nesting_free(struct nesting *nesting)
{
    VECTOR_EACH (struct nested_thread, thread, nesting->threads)
        free(thread->calls);
    VECTOR_EACH (struct known_work, known, nesting->processes)
        free(known->by_kernel);
    vector_free(&nesting->threads);
    vector_free(&nesting->processes);
}
