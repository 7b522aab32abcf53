/* Each thread's calls and time, and the call that it is still inside. */
#include <search.h>
#include <stdlib.h>

#include "dump/rows.h"
#include "dump/sort.h"
#include "tools/analysis/views.h"
#include "tools/command.h"
#include "tools/progress.h"

#define RECENT_BITS 10

struct thread {
    const struct trace *trace;
    uint64_t
        tid; /* 0 for all those that shared a ring, when there are no rows to tell them apart */
    uint64_t calls;
    uint64_t total_ns;
    const char *in_call;
};

struct threads {
    void *tree;
    struct vector all; /* struct pair: {for sorting, the thread} */
    struct thread *recent[1 << RECENT_BITS];
};

static int by_identity(const void *one, const void *other)
{
    const struct thread *a = one;
    const struct thread *b = other;
    if (a->trace != b->trace)
        return a->trace < b->trace ? -1 : 1;
    return (a->tid > b->tid) - (a->tid < b->tid);
}

static struct thread *thread_for(struct threads *threads, const struct trace *trace, uint64_t tid)
{
    struct thread **recent = &threads->recent[slot_of(tid, RECENT_BITS)];
    if (*recent && (*recent)->tid == tid && (*recent)->trace == trace)
        return *recent;
    struct thread wanted = {.trace = trace, .tid = tid};
    struct thread **node = must_have(tsearch(&wanted, &threads->tree, by_identity));
    if (*node == &wanted) {
        *node = must_have(malloc(sizeof(wanted)));
        **node = wanted;
        must(pairs_add(&threads->all, 0, (uintptr_t)*node));
    }
    return *recent = *node;
}

static int count_rows(struct threads *threads, const struct trace *trace)
{
    struct rows rows;
    rows_open(&rows, trace, 1, progress_show);
    for (const struct row *row; (row = rows_next(&rows));) {
        struct thread *thread = thread_for(threads, trace, row->tid);
        uint64_t nested = LESSER(call_get(&row->call, FIELD_NESTED, 0), row->call.duration);
        thread->calls++;
        thread->total_ns += row->duration_ns - (nested ? clock_to_ns(trace->scale, nested) : 0);
    }
    return rows_close(&rows);
}

static void count_rings(struct threads *threads, const struct trace *trace)
{
    uint64_t counted = 0;
    VECTOR_EACH (struct trace_ring, ring, trace->rings) {
        const struct ring_summary *summary = &ring->summary;
        if (summary->holding != HOLDS_CALLS || (!summary->position && !ring->unfinished))
            continue;
        struct thread *thread =
            thread_for(threads, trace, summary->threads == 1 ? summary->tid : 0);
        thread->calls += summary->position + ring->unfinished;
        thread->total_ns += clock_to_ns(trace->scale, ring->ticks);
        counted += summary->position + ring->unfinished;
    }
    if (counted < trace->calls)
        thread_for(threads, trace, 0)->calls += trace->calls - counted;
}

static int count_trace(struct threads *threads, const struct trace *trace)
{
    int error = 0;
    if (trace->rows == trace->calls)
        error = count_rows(threads, trace);
    else
        count_rings(threads, trace);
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
    int error = 0;
    for (size_t i = 0; i < inputs->count && !error; i++)
        error = count_trace(&threads, &inputs->traces[i]);

    uint64_t all_ns = 0;
    VECTOR_EACH (struct pair, item, threads.all) {
        const struct thread *thread = (const void *)item->value;
        item->key = ~thread->total_ns;
        all_ns += thread->total_ns;
    }
    must(pairs_sort_vector(&threads.all));
    VECTOR_EACH (struct pair, item, threads.all) {
        const struct thread *thread = (const void *)item->value;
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
    tdestroy(threads.tree, free);
    vector_free(&threads.all);
    return error;
}
