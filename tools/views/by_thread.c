/* Each thread's calls and time, and the call that it is still inside. */
#include "dump/read/rows.h"
#include "tools/base/messages.h"
#include "tools/base/named.h"
#include "tools/views/views.h"

#define RECENT_BITS 10

struct thread {
    const struct trace *trace;
    uint64_t tid; /* 0 for all that shared a ring, when there are no rows to tell them apart */
    uint64_t calls;
    uint64_t total_ns;
    const char *in_call;
};

struct threads {
    struct set all;
    struct thread *recent[1 << RECENT_BITS];
};

static struct thread *thread_for(struct threads *threads, const struct trace *trace, uint64_t tid)
{
    struct thread **recent = &threads->recent[slot_of(tid, RECENT_BITS)];
    if (*recent && (*recent)->tid == tid && (*recent)->trace == trace)
        return *recent;
    struct thread wanted = {.trace = trace, .tid = tid};
    return *recent = set_at(&threads->all, &wanted, offsetof(struct thread, calls), sizeof(wanted));
}

static int count_rows(struct threads *threads, const struct trace *trace,
                      progress_function *progress)
{
    struct rows rows;
    rows_open(&rows, trace, 1, progress);
    for (const struct row *row; (row = rows_next(&rows));) {
        struct thread *thread = thread_for(threads, trace, row->tid);
        uint64_t nested = LESSER(call_get(&row->call, FIELD_NESTED, 0), row->call.duration);
        thread->calls++;
        thread->total_ns += row->duration_ns - (nested ? clock_to_ns(trace->scale, nested) : 0);
    }
    return rows_close(&rows);
}

static struct thread *owner_of(struct threads *threads, const struct trace *trace,
                               const struct trace_ring *ring)
{
    return thread_for(threads, trace, ring->summary.threads == 1 ? ring->summary.tid : 0);
}

static void count_rings(struct threads *threads, const struct trace *trace)
{
    uint64_t counted = trace->counted_only;
    VECTOR_EACH (struct trace_ring, ring, trace->rings) {
        const struct ring_summary *summary = &ring->summary;
        if (summary->record_kind != RECORD_KIND_CALL || (!summary->position && !ring->unfinished))
            continue;
        struct thread *thread = owner_of(threads, trace, ring);
        thread->calls += summary->position + ring->unfinished;
        thread->total_ns += clock_to_ns(trace->scale, ring->sums.ticks);
        counted += summary->position + ring->unfinished;
    }
    if (counted < trace->calls)
        thread_for(threads, trace, 0)->calls += trace->calls - counted;
}

static int count_trace(void *threads, const struct trace *trace, progress_function *progress)
{
    int error = 0;
    if (!trace_missing_rows(trace))
        error = count_rows(threads, trace, progress);
    else
        count_rings(threads, trace);
    VECTOR_EACH (struct trace_ring, ring, trace->rings)
        if (ring->sums.counted_only)
            owner_of(threads, trace, ring)->calls += ring->sums.counted_only;
    VECTOR_EACH (struct thread_call, open, trace->open)
        thread_for(threads, trace, open->tid)->in_call =
            trace_text(trace, trace_function(trace, open->call.function).name);
    return error;
}

int view_by_thread(const struct inputs *inputs, struct table *table)
{
    static const struct column columns[] = {
        {"pid", UNIT_ID},      {"tid", UNIT_ID},          {"calls", UNIT_COUNT},
        {"total_ns", UNIT_NS}, {"percent", UNIT_PERCENT}, {"in_call", UNIT_TEXT},
    };
    *table = (struct table){.columns = columns, .column_count = COUNT_OF(columns)};
    struct threads threads = {0};
    int error = inputs_read_each(inputs, count_trace, &threads);

    uint64_t all_ns = 0;
    VECTOR_EACH (struct thread *, thread, threads.all.items)
        all_ns += (*thread)->total_ns;
    sort_largest_first(&threads.all, offsetof(struct thread, total_ns));
    VECTOR_EACH (struct thread *, item, threads.all.items) {
        const struct thread *thread = *item;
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
    set_free(&threads.all);
    return error;
}
