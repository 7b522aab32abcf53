/*
 * Makes one account out of a trace's objects, in which every call counts exactly once.
 *
 * The calls of a ring are numbered. A ring object has the totals of those below its position; a
 * chunk has the calls from its sequence number on. So chunks that start alike are copies, of which
 * the longest holds, and only calls at or past the position are still to be added to the totals.
 */
#include <errno.h>

#include "dump/base/sort.h"
#include "dump/read/trace.h"

struct account {
    struct trace *trace;
    struct fetcher fetcher;
    uint64_t *words;
    uint64_t last_ticks; /* the latest instant that anything was seen to happen */
};

static struct tally *totals_for(struct trace *trace, enum record_kind record_kind)
{
    return (struct tally *[]){&trace->totals, &trace->span_totals,
                              &trace->annotation_totals}[record_kind];
}

static uint64_t *rows_for(struct trace *trace, enum record_kind record_kind)
{
    return (uint64_t *[]){&trace->rows, &trace->span_rows, &trace->annotation_rows}[record_kind];
}

static int keep_calls(struct account *account, const msgpack_object *map, const char *key,
                      const struct ring_summary *ring, struct vector *into)
{
    struct records records;
    int error = object_records(map, key, account->words, &records);
    for (size_t at = 0; !error && at < records.count;) {
        struct thread_call kept = {.ring = ring->ring, .tid = ring->tid};
        at += record_read(records.words + at, &kept.call);
        if (kept.call.function == FUNCTION_THREAD_MARK)
            continue;
        account->last_ticks = GREATER(account->last_ticks, call_end(&kept.call));
        error = VECTOR_COUNT(*into, struct thread_call) < TRACE_KEPT_CALL_LIMIT
                    ? vector_append(into, &kept, sizeof(kept))
                    : -EOVERFLOW;
    }
    return error;
}

static int add_ring(struct account *account, struct trace_ring *ring)
{
    struct trace *trace = account->trace;
    msgpack_object map;
    int error = trace_fetch(trace, ring->location, &account->fetcher, &map);
    if (error)
        return error;
    ring->sums = format_read_cells(&map, totals_for(trace, ring->summary.record_kind));
    trace->spans_asked += ring->summary.spans_asked;
    if (ring->summary.record_kind == RECORD_KIND_SPAN)
        return 0;
    trace->threads += ring->summary.threads;
    size_t open_before = trace->open.size;
    size_t recent_before = trace->recent.size;
    error = keep_calls(account, &map, "open", &ring->summary,
                       ring->summary.record_kind == RECORD_KIND_CALL ? &trace->open
                                                                     : &trace->open_scopes);
    /* They always tell how long the process lived, but are kept only beside an open call. */
    if (!error)
        error = keep_calls(account, &map, "recent", &ring->summary, &trace->recent);
    if (trace->open.size == open_before)
        trace->recent.size = recent_before;
    return error;
}

/* The calls that were open in each ring stand together, in the order of the rings' numbers. */
static void strike_open_call(const struct vector *calls, uint64_t ring, const uint64_t *record)
{
    struct thread_call *open = VECTOR_ITEMS(*calls, struct thread_call);
    size_t count = VECTOR_COUNT(*calls, struct thread_call);
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (open[middle].ring < ring)
            low = middle + 1;
        else
            high = middle;
    }
    for (size_t i = low; i < LESSER(count, low + RING_OPEN_CALLS) && open[i].ring == ring; i++) {
        if (open[i].call.start == record[0] && open[i].call.function == record_function(record)) {
            open[i].call.function = FUNCTION_THREAD_MARK;
            return;
        }
    }
}

static int add_uncounted_calls(struct account *account, const struct trace_chunk *found,
                               uint64_t counted)
{
    struct trace *trace = account->trace;
    msgpack_object map;
    struct records records = {0};
    int error = trace_fetch(trace, found->location, &account->fetcher, &map);
    if (!error)
        error = object_records(&map, "records", account->words, &records);
    uint64_t sequence = found->chunk.sequence;
    for (size_t at = 0; !error && at < records.count; at += record_words(records.words + at)) {
        const uint64_t *record = records.words + at;
        if (record_function(record) == FUNCTION_THREAD_MARK || sequence++ < counted)
            continue;
        tally_fold(totals_for(trace, found->chunk.record_kind),
                   (struct records){record, record_words(record)});
        strike_open_call(found->chunk.record_kind == RECORD_KIND_CALL ? &trace->open
                                                                      : &trace->open_scopes,
                         found->chunk.ring, record);
    }
    trace->has_late_calls |= trace->has_end;
    return error == -ENOENT ? 0 : error;
}

static int count_chunk(struct account *account, const struct trace_chunk *found, bool is_new_ring)
{
    struct trace *trace = account->trace;
    const struct chunk *chunk = &found->chunk;
    struct trace_ring ring = {0};
    if (chunk->ring < VECTOR_COUNT(trace->rings, struct trace_ring))
        ring = VECTOR_ITEMS(trace->rings, struct trace_ring)[chunk->ring];
    trace->threads += is_new_ring && !ring.location.size && chunk->record_kind == RECORD_KIND_CALL;
    return chunk->sequence + chunk->calls > ring.summary.position
               ? add_uncounted_calls(account, found, ring.summary.position)
               : 0;
}

static const struct trace_chunk *longer(const struct trace_chunk *one,
                                        const struct trace_chunk *other)
{
    return one && one->chunk.calls >= other->chunk.calls ? one : other;
}

static int add_chunks(struct account *account)
{
    struct trace *trace = account->trace;
    const struct trace_chunk *chunks = VECTOR_ITEMS(trace->chunks, struct trace_chunk);
    size_t count = VECTOR_COUNT(trace->chunks, struct trace_chunk);
    struct vector order = {0};
    struct vector with_rows = {0};
    int error = 0;
    for (size_t i = 0; i < count && !error; i++)
        error =
            pairs_add(&order, chunks[i].chunk.ring << SEQUENCE_BITS | chunks[i].chunk.sequence, i);
    if (!error)
        error = pairs_sort_vector(&order);

    const struct pair *pairs = VECTOR_ITEMS(order, struct pair);
    uint64_t last_ring = RING_LIMIT;
    for (size_t i = 0; i < count && !error;) {
        const struct trace_chunk *longest = &chunks[pairs[i].value];
        const struct trace_chunk *rows = NULL;
        for (uint64_t key = pairs[i].key; i < count && pairs[i].key == key; i++) {
            const struct trace_chunk *copy = &chunks[pairs[i].value];
            longest = longer(longest, copy);
            if (copy->chunk.has_rows && trace->process.level >= LEVEL_CALLS)
                rows = longer(rows, copy);
        }
        error = count_chunk(account, longest, longest->chunk.ring != last_ring);
        last_ring = longest->chunk.ring;
        if (!error && rows) {
            *rows_for(trace, rows->chunk.record_kind) += rows->chunk.calls;
            error = vector_append(&with_rows, rows, sizeof(*rows));
        }
    }
    vector_free(&order);
    vector_free(&trace->chunks);
    trace->chunks = with_rows;
    return error;
}

/* A call that never returned is a row like any other: it gets a chunk, in memory. */
static int add_open_call(struct trace *trace, const struct thread_call *open,
                         enum record_kind record_kind)
{
    uint64_t words[2 * RECORD_MAX_WORDS];
    size_t count = record_write_thread(words, open->call.start, (uint32_t)open->tid);
    struct records records = {words, count + record_write(words + count, &open->call, 0)};
    tally_fold(totals_for(trace, record_kind), records);
    if (open->ring < VECTOR_COUNT(trace->rings, struct trace_ring))
        VECTOR_ITEMS(trace->rings, struct trace_ring)[open->ring].unfinished++;
    if (trace->process.level < LEVEL_CALLS)
        return 0;
    struct trace_chunk made = {
        .chunk = {.ring = open->ring, .has_rows = true, .record_kind = record_kind}};
    size_t start = trace->in_memory.size;
    int error = format_write_chunk(&trace->in_memory, &made.chunk, records, trace->last_clock);
    made.location =
        (struct location){start, (uint32_t)(trace->in_memory.size - start), SEGMENT_IN_MEMORY};
    ++*rows_for(trace, record_kind);
    return error ? error : vector_append(&trace->chunks, &made, sizeof(made));
}

static int add_open_calls(struct trace *trace, struct vector *calls, enum record_kind record_kind)
{
    struct thread_call *kept = VECTOR_ITEMS(*calls, struct thread_call);
    size_t count = 0;
    VECTOR_EACH (struct thread_call, open, *calls) {
        if (open->call.function == FUNCTION_THREAD_MARK)
            continue;
        int error = add_open_call(trace, open, record_kind);
        if (error)
            return error;
        if (!call_is(&open->call, FLAG_ABANDONED))
            kept[count++] = *open;
    }
    calls->size = count * sizeof(*kept);
    return 0;
}

static uint64_t count_calls(const struct tally_cells *cells)
{
    uint64_t calls = 0;
    for (size_t i = 1; i <= cells->last; i++)
        if (cell_part(&cells->cell[i]) == 0)
            calls += sums_calls(cells->cell[i].words);
    return calls;
}

static void sum_up(struct trace *trace, uint64_t last_ticks)
{
    trace->calls = count_calls(trace->totals.cells);
    trace->spans = count_calls(trace->span_totals.cells);
    trace->annotations = count_calls(trace->annotation_totals.cells);

    uint64_t own_ticks = 0;
    VECTOR_EACH (struct trace_ring, ring, trace->rings) {
        own_ticks += ring->summary.own_ticks;
        trace->counted_only +=
            ring->summary.record_kind == RECORD_KIND_CALL ? ring->sums.counted_only : 0;
    }
    trace->counted_only = LESSER(trace->counted_only, trace->calls);
    own_ticks += (trace->calls - trace->counted_only) * trace->process.floor_ticks;
    trace->overhead_ns = clock_to_ns(trace->scale, own_ticks);

    trace->wall_ns = trace_time(trace, GREATER(last_ticks, trace->last_clock.ticks));
    uint64_t told = trace->ending.wall_ns;
    if (trace->is_running && !trace->has_end)
        told = clock_unix_ns() - LESSER(clock_unix_ns(), trace->process.origin.unix_ns);
    if (told != NOT_KNOWN)
        trace->wall_ns = GREATER(trace->wall_ns, told);
}

static int settle_windows(struct trace *trace)
{
    struct period whole = {0, UINT64_MAX, UINT64_MAX};
    int error = trace->was_paused ? 0 : vector_append(&trace->windows, &whole, sizeof(whole));
    struct period *kept = VECTOR_ITEMS(trace->windows, struct period);
    size_t count = 0;
    VECTOR_EACH (struct period, window, trace->windows) {
        uint64_t start_ns = GREATER(window->start_ns, count ? kept[count - 1].end_ns : 0);
        uint64_t end_ns = LESSER(window->end_ns, trace->wall_ns);
        if (start_ns > end_ns)
            continue;
        kept[count] = (struct period){start_ns, end_ns, LESSER(window->on_ns, end_ns - start_ns)};
        trace->recorded_ns += kept[count++].on_ns;
    }
    trace->windows.size = count * sizeof(*kept);
    return error;
}

int trace_reconcile(struct trace *trace)
{
    trace->scale = clock_scale_between(trace->process.origin, trace->last_clock);
    struct account account = {.trace = trace,
                              .words = pages_map(CODEC_UNPACKED_MAX * sizeof(uint64_t))};
    int error = account.words ? 0 : -ENOMEM;
    for (enum record_kind record_kind = 0; record_kind < RECORD_KIND_COUNT && !error; record_kind++)
        error = tally_init(totals_for(trace, record_kind), NULL, TALLY_MAX_CELLS);
    VECTOR_EACH (struct trace_ring, ring, trace->rings)
        if (!error && ring->location.size)
            error = add_ring(&account, ring);
    if (!error)
        error = add_chunks(&account);
    if (!error)
        error = add_open_calls(trace, &trace->open, RECORD_KIND_CALL);
    if (!error)
        error = add_open_calls(trace, &trace->open_scopes, RECORD_KIND_ANNOTATION);
    for (enum record_kind record_kind = 0; record_kind < RECORD_KIND_COUNT && !error; record_kind++)
        error = totals_for(trace, record_kind)->error;
    if (!error)
        sum_up(trace, account.last_ticks);
    if (!error)
        error = settle_windows(trace);
    fetcher_free(&account.fetcher);
    pages_unmap(account.words, CODEC_UNPACKED_MAX * sizeof(uint64_t));
    return error;
}
