/* Merges chunks through a heap. */
#include "dump/read/rows.h"

#include <errno.h>

#include "dump/base/heap.h"
#include "dump/read/pieces.h"

/* A trace whose overlapping chunks would need more than this is refused. */
#define OPEN_BYTES_LIMIT (2048 * MIB)
#define CURSOR_OVERHEAD (64 * KIB)

/* Past this, as with hundreds of ranks, a chunk is kept packed and opened piece by piece. */
#define UNPACKED_BYTES_LIMIT (16 * MIB)
#define PIECE_BYTES (16 * KIB) /* twice what a cursor needs for the largest piece */

#define CACHED_CURSORS 128
#define SPARE_CURSORS 16

#define CHUNK_MAX_CALLS (CODEC_UNPACKED_MAX / 2)
#define DEPTH_BITS 8

/* An open chunk. */
struct chunk_cursor {
    const struct trace *trace;
    uint64_t offset_ns;
    const struct pair *next; /* {start in ns, tid << 32 | the record's place}, after the words */
    const struct pair *end;
    const uint64_t *upcoming; /* only a hint */
    size_t bytes;
    size_t size; /* of its memory */
    uint64_t earliest;
    struct pieces pieces;
    uint64_t words[];
};

/* Has room for any chunk. */
#define WIDE_CURSOR_SIZE                                                                           \
    (sizeof(struct chunk_cursor) + CODEC_UNPACKED_MAX * sizeof(uint64_t) +                         \
     CHUNK_MAX_CALLS * sizeof(struct pair))

uint64_t traces_origin_unix_ns(const struct trace *traces, size_t count)
{
    uint64_t origin = UINT64_MAX;
    for (size_t i = 0; i < count; i++)
        origin = LESSER(origin, traces[i].process.origin.unix_ns);
    return origin;
}

void rows_open_record_kind(struct rows *rows, const struct trace *traces, size_t count,
                           enum record_kind record_kind)
{
    *rows = (struct rows){.traces = traces,
                          .trace_count = count,
                          .origin_unix_ns = traces_origin_unix_ns(traces, count)};
    for (size_t t = 0; t < count; t++) {
        const struct trace *trace = &traces[t];
        uint64_t place = (uint64_t)t << 32;
        rows->total += trace->rows;
        VECTOR_EACH (struct trace_chunk, found, trace->chunks) {
            uint64_t start_ns = trace_offset_ns(trace, rows->origin_unix_ns) +
                                trace_time(trace, found->chunk.earliest);
            if (!rows->error && found->chunk.record_kind == record_kind)
                rows->error = pairs_add(&rows->waiting, start_ns, place);
            place++;
        }
    }
    if (!rows->error)
        rows->error = pairs_sort_vector(&rows->waiting);
    if (!rows->error && !vector_grow(&rows->scratch, CHUNK_MAX_CALLS * sizeof(struct pair)))
        rows->error = -ENOMEM;
}

void rows_open(struct rows *rows, const struct trace *traces, size_t count,
               progress_function *progress)
{
    rows_open_record_kind(rows, traces, count, RECORD_KIND_CALL);
    rows->progress = progress;
}

ALWAYS_INLINE const uint64_t *cursor_record(const struct chunk_cursor *cursor)
{
    return cursor->words + (uint32_t)cursor->next->value;
}

ALWAYS_INLINE uint64_t cursor_start_ns(const struct chunk_cursor *cursor)
{
    return cursor->next->key;
}

/* On a coarse clock a call can start on the same tick as the one around it, so depth breaks ties.
 */
static int cursor_sort(struct chunk_cursor *cursor, struct records records, struct pair *scratch)
{
    struct pair *order = (struct pair *)(cursor->words + records.count);
    uint64_t tid = 0;
    uint64_t last_key = 0;
    bool is_sorted = true;
    size_t count = 0;
    for (size_t at = 0; at < records.count; at += record_words(records.words + at)) {
        const uint64_t *record = records.words + at;
        if (UNLIKELY(record_function(record) == FUNCTION_THREAD_MARK)) {
            tid = record_get(record, FIELD_THREAD, 0);
            continue;
        }
        if (UNLIKELY(record[0] < cursor->earliest))
            return -EBADMSG;
        uint64_t depth = record_get(record, FIELD_DEPTH, 0);
        uint64_t key = (record[0] - cursor->earliest) << DEPTH_BITS | LESSER(depth, 0xff);
        is_sorted &= key >= last_key;
        last_key = key;
        order[count++] = (struct pair){key, tid << 32 | at};
    }
    if (!is_sorted)
        pairs_sort(order, count, scratch);
    /* Converted here, where the conversions do not wait for one another. */
    for (struct pair *place = order; place < order + count; place++)
        place->key =
            cursor->offset_ns + trace_time(cursor->trace, cursor->words[(uint32_t)place->value]);
    cursor->next = order;
    cursor->upcoming = cursor->words;
    cursor->end = order + count;
    return 0;
}

static size_t cursor_calls(const struct chunk_cursor *cursor)
{
    return (size_t)(cursor->end - cursor->next);
}

static size_t cursor_used(const struct chunk_cursor *cursor)
{
    return (size_t)((const char *)cursor->end - (const char *)cursor);
}

static struct chunk_cursor *cursor_take(struct rows *rows)
{
    if (!rows->spare.size) {
        struct chunk_cursor *cursor = pages_map(WIDE_CURSOR_SIZE);
        if (cursor)
            cursor->size = WIDE_CURSOR_SIZE;
        return cursor;
    }
    rows->spare.size -= sizeof(struct pair);
    size_t last = VECTOR_COUNT(rows->spare, struct pair);
    return (struct chunk_cursor *)VECTOR_ITEMS(rows->spare, struct pair)[last].value;
}

static void cursor_return(struct rows *rows, struct chunk_cursor *cursor)
{
    bool is_wanted =
        cursor->size == WIDE_CURSOR_SIZE && VECTOR_COUNT(rows->spare, struct pair) < SPARE_CURSORS;
    vector_free(&cursor->pieces.bytes);
    cursor->pieces.next = 0;
    if (!is_wanted || pairs_add(&rows->spare, 0, (uintptr_t)cursor) != 0)
        pages_unmap(cursor, cursor->size);
}

static NEVER_INLINE bool cursor_refill(struct rows *rows, struct chunk_cursor *cursor)
{
    struct records records;
    if (!pieces_are_left(&cursor->pieces))
        return false;
    int error = pieces_unpack_next(&cursor->pieces, cursor->words, &records);
    rows->error =
        error ? error : cursor_sort(cursor, records, VECTOR_ITEMS(rows->scratch, struct pair));
    return !rows->error;
}

/* Trades the cursor for one of the size that it uses. */
static int cursor_shrink(struct rows *rows, struct chunk_cursor **cursor)
{
    struct chunk_cursor *wide = *cursor;
    struct chunk_cursor *small = pages_map(cursor_used(wide));
    if (!small)
        return -ENOMEM;
    small->end = mempcpy(small, wide, cursor_used(wide));
    small->next = small->end - cursor_calls(wide);
    small->upcoming = small->words;
    small->size = cursor_used(wide);
    cursor_return(rows, wide);
    *cursor = small;
    return 0;
}

/* Trades the cursor for one that has room for a piece. */
static int cursor_narrow(struct rows *rows, struct chunk_cursor **cursor)
{
    struct chunk_cursor *wide = *cursor;
    struct chunk_cursor *narrow = pages_map(PIECE_BYTES);
    if (!narrow)
        return -ENOMEM;
    *narrow = *wide;
    narrow->size = PIECE_BYTES;
    int error = pieces_pack(&narrow->pieces, wide->words, wide->next, cursor_calls(wide));
    narrow->bytes = PIECE_BYTES + narrow->pieces.bytes.size;
    cursor_return(rows, wide);
    *cursor = narrow;
    return error || cursor_refill(rows, narrow) ? error : rows->error;
}

/* A spill inside a call puts it in a later chunk than the calls within, which may start alike. */
static COLD bool tie_goes_to(uint64_t first, uint64_t second)
{
    const struct chunk_cursor *one = (const void *)first;
    const struct chunk_cursor *other = (const void *)second;
    const uint64_t *a = cursor_record(one);
    const uint64_t *b = cursor_record(other);
    if (one->trace != other->trace)
        return one->trace < other->trace;
    return a[0] != b[0] ? a[0] < b[0]
                        : record_get(a, FIELD_DEPTH, 0) < record_get(b, FIELD_DEPTH, 0);
}

static int add_to_heap(struct vector *heap, struct chunk_cursor *cursor)
{
    size_t count = VECTOR_COUNT(*heap, struct pair);
    if (!vector_grow(heap, sizeof(struct pair)))
        return -ENOMEM;
    heap_push(VECTOR_ITEMS(*heap, struct pair), count,
              (struct pair){cursor_start_ns(cursor), (uintptr_t)cursor}, tie_goes_to);
    return 0;
}

static NEVER_INLINE int open_chunk(struct rows *rows, uint64_t place)
{
    const struct trace *trace = &rows->traces[place >> 32];
    const struct trace_chunk *found =
        &VECTOR_ITEMS(trace->chunks, struct trace_chunk)[(uint32_t)place];
    if (rows->progress)
        rows->progress("reading calls", rows->done, rows->total);
    rows->done += found->chunk.calls;

    msgpack_object map;
    int error = trace_fetch(trace, found->location, &rows->fetcher, &map);
    /* A running flight recorder has deleted the segment since we saw it. */
    if (error)
        return error == -ENOENT && trace->is_running ? 0 : error;
    struct chunk_cursor *cursor = cursor_take(rows);
    if (!cursor)
        return -ENOMEM;
    cursor->trace = trace;
    cursor->offset_ns = trace_offset_ns(trace, rows->origin_unix_ns);
    cursor->earliest = found->chunk.earliest;
    struct records records;
    error = object_records(&map, "records", cursor->words, &records);
    if (!error)
        error = cursor_sort(cursor, records, VECTOR_ITEMS(rows->scratch, struct pair));
    if (!error && cursor_calls(cursor) != found->chunk.calls)
        error = -EBADMSG;
    if (error || !found->chunk.calls) {
        cursor_return(rows, cursor);
        return error;
    }
    cursor->bytes = CURSOR_OVERHEAD + cursor_used(cursor);
    if (rows->trace_count > 1 && rows->open_bytes > UNPACKED_BYTES_LIMIT)
        error = cursor_narrow(rows, &cursor);
    else if (VECTOR_COUNT(rows->heap, struct pair) >= SPARE_CURSORS &&
             cursor_used(cursor) < WIDE_CURSOR_SIZE / 8)
        error = cursor_shrink(rows, &cursor);
    if (!error && rows->open_bytes + cursor->bytes > OPEN_BYTES_LIMIT)
        error = -EOVERFLOW;
    if (!error)
        error = add_to_heap(&rows->heap, cursor);
    if (error)
        cursor_return(rows, cursor);
    else
        rows->open_bytes += cursor->bytes;
    return error;
}

/* Whether a chunk that is not yet open may hold the next row. */
ALWAYS_INLINE bool chunk_is_due(const struct rows *rows)
{
    return rows->next_waiting < VECTOR_COUNT(rows->waiting, struct pair) &&
           (!rows->heap.size || VECTOR_ITEMS(rows->waiting, struct pair)[rows->next_waiting].key <=
                                    VECTOR_ITEMS(rows->heap, struct pair)[0].key);
}

/* The next row is the top's, and the one after that is mostly a child's. */
static NEVER_INLINE void prefetch_next_rows(const struct pair *heap, struct chunk_cursor *last)
{
    last->upcoming = cursor_record(last);
    for (size_t i = 3; i < 7; i++)
        __builtin_prefetch((const void *)heap[i].value);
    for (size_t i = 0; i < 3; i++) {
        const struct chunk_cursor *cursor = (const void *)heap[i].value;
        __builtin_prefetch(cursor->next);
        __builtin_prefetch(cursor->upcoming);
        __builtin_prefetch(cursor->upcoming + WORK_WORDS + 1);
        __builtin_prefetch(cursor->trace->name);
        __builtin_prefetch(&cursor->trace->process.pid);
        __builtin_prefetch(&cursor->trace->scale);
        __builtin_prefetch(&cursor->trace->functions);
    }
}

const struct row *rows_next(struct rows *rows)
{
    while (UNLIKELY(chunk_is_due(rows)) && !rows->error)
        rows->error =
            open_chunk(rows, VECTOR_ITEMS(rows->waiting, struct pair)[rows->next_waiting++].value);
    if (UNLIKELY(rows->error || !rows->heap.size))
        return NULL;

    struct pair *heap = VECTOR_ITEMS(rows->heap, struct pair);
    size_t count = VECTOR_COUNT(rows->heap, struct pair);
    struct chunk_cursor *cursor = (struct chunk_cursor *)heap[0].value;
    struct row *row = &rows->row;
    record_read(cursor_record(cursor), &row->call);
    row->trace = cursor->trace;
    row->tid = cursor->next->value >> 32;
    row->start_ns = heap[0].key;
    row->duration_ns = clock_to_ns(cursor->trace->scale, row->call.duration);

    if (LIKELY(++cursor->next < cursor->end) || cursor_refill(rows, cursor)) {
        heap[0].key = cursor_start_ns(cursor);
        if (count > 1)
            heap_replace_top(heap, count, (struct pair){heap[0].key, (uintptr_t)cursor},
                             tie_goes_to);
        if (UNLIKELY(count > CACHED_CURSORS))
            prefetch_next_rows(heap, cursor);
    } else {
        heap_pop(heap, count, tie_goes_to);
        rows->heap.size -= sizeof(*heap);
        rows->open_bytes -= cursor->bytes;
        cursor_return(rows, cursor);
    }
    return row;
}

static void free_cursors(struct vector *cursors)
{
    VECTOR_EACH (struct pair, item, *cursors) {
        struct chunk_cursor *cursor = (struct chunk_cursor *)item->value;
        vector_free(&cursor->pieces.bytes);
        pages_unmap(cursor, cursor->size);
    }
    vector_free(cursors);
}

int rows_close(struct rows *rows)
{
    if (rows->progress)
        rows->progress(NULL, rows->total, rows->total);
    free_cursors(&rows->heap);
    free_cursors(&rows->spare);
    vector_free(&rows->waiting);
    vector_free(&rows->scratch);
    fetcher_free(&rows->fetcher);
    return rows->error;
}
