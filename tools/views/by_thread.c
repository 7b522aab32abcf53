/* Each thread's calls and time, and the call that it is still inside. */
#include "tools/views/views.h"

struct thread_row {
    const struct trace *trace;
    uint64_t tid; /* 0 for all that shared a ring, when there are no rows to tell them apart */
    uint64_t calls;
    uint64_t total_ns;
    const char *in_call;
};

static struct thread_row *thread_for(struct set *threads, const struct trace *trace, uint64_t tid)
{
    struct thread_row wanted = {.trace = trace, .tid = tid};
    return set_at(threads, &wanted, offsetof(struct thread_row, calls), sizeof(wanted));
}

struct thread_sums {
    uint64_t calls;
    uint64_t total_ns;
};

static bool see(const struct task *task, const struct batch *batch)
{
    BATCH_EACH (call, batch) {
        struct thread_sums *sums =
            VECTOR_AT(*(struct vector *)task->state, struct thread_sums, call->thread->number);
        sums->calls += call->id != 0;
        sums->total_ns += operation_self_ns(call);
    }
    return true;
}

static struct thread_row *owner_of(struct set *threads, const struct trace *trace,
                                   const struct trace_ring *ring)
{
    return thread_for(threads, trace, ring->summary.threads == 1 ? ring->summary.tid : 0);
}

static void count_rings(struct set *threads, const struct trace *trace)
{
    uint64_t counted = trace->counted_only;
    VECTOR_EACH (struct trace_ring, ring, trace->rings) {
        const struct ring_summary *summary = &ring->summary;
        if (summary->record_kind != RECORD_KIND_CALL || (!summary->position && !ring->unfinished))
            continue;
        struct thread_row *thread = owner_of(threads, trace, ring);
        thread->calls += summary->position + ring->unfinished;
        thread->total_ns += clock_to_ns(trace->scale, ring->sums.ticks);
        counted += summary->position + ring->unfinished;
    }
    if (counted < trace->calls)
        thread_for(threads, trace, 0)->calls += trace->calls - counted;
}

static void merge(const struct task *task, void *threads)
{
    SET_EACH (const struct host_thread, thread, task->part->threads) {
        struct thread_sums sums =
            *VECTOR_AT(*(struct vector *)task->state, struct thread_sums, thread->number);
        if (sums.calls && !trace_missing_rows(thread->process->trace))
            *thread_for(threads, thread->process->trace, thread->tid) = (struct thread_row){
                thread->process->trace, thread->tid, sums.calls, sums.total_ns, NULL};
    }
    vector_free(task->state);
    for (size_t i = 0; i < task->part->traces.count; i++) {
        const struct trace *trace = task->part->processes[i].trace;
        if (trace_missing_rows(trace))
            count_rings(threads, trace);
        VECTOR_EACH (struct trace_ring, ring, trace->rings)
            if (ring->sums.counted_only)
                owner_of(threads, trace, ring)->calls += ring->sums.counted_only;
        VECTOR_EACH (struct thread_call, open, trace->open)
            thread_for(threads, trace, open->tid)->in_call =
                trace_text(trace, trace_function(trace, open->call.function).name);
    }
}

static void release(void *threads)
{
    set_free(threads);
}

static const struct analyzer analyzer = {
    0,          GROUP_NONE,     sizeof(struct vector), sizeof(struct set),
    .see = see, .merge = merge, .release = release};

static int make_table(const struct view_request *request, struct table *table)
{
    static const struct column columns[] = {
        {"pid", UNIT_ID},      {"tid", UNIT_ID},          {"calls", UNIT_COUNT},
        {"total_ns", UNIT_NS}, {"percent", UNIT_PERCENT}, {"in_call", UNIT_TEXT},
    };
    *table = (struct table){.columns = columns, .column_count = COUNT_OF(columns)};
    struct set *threads = analysis_result(request->analysis, &analyzer);
    uint64_t all_ns = 0;
    SET_EACH (const struct thread_row, thread, *threads)
        all_ns += thread->total_ns;
    set_sort_largest_first(threads, offsetof(struct thread_row, total_ns));
    SET_EACH (const struct thread_row, thread, *threads) {
        struct cell cells[COUNT_OF(columns)] = {
            cell_number(thread->trace->process.pid),
            cell_if(thread->tid, thread->tid),
            cell_if(thread->calls, thread->calls),
            cell_if(thread->calls, thread->total_ns),
            cell_if(thread->calls, cell_percent(thread->total_ns, all_ns).number),
            thread->in_call ? cell_text(thread->in_call) : (struct cell){0},
        };
        must(table_add(table, cells));
    }
    return 0;
}

static uint64_t has_threads(const struct trace *trace)
{
    return trace->threads > 1;
}

static bool is_of_interest(const struct view_request *request)
{
    return inputs_sum(request->analysis->inputs, has_threads);
}

const struct view view_thread = {"thread",
                                 NULL,
                                 &analyzer,
                                 make_table,
                                 .leaves_out_open_calls = true,
                                 .page_order = 4,
                                 .is_of_interest = is_of_interest};
