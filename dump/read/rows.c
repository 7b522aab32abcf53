/* Merges chunks through a heap. */
#include "dump/read/rows.h"

#include <errno.h>
#include <sched.h>

#include "dump/base/heap.h"

/* A trace whose overlapping chunks would need more than this, with their indexes, is refused. */
#define OPEN_BYTES_LIMIT (4096 * MIB)

/* Past this, as with hundreds of ranks, a chunk is kept packed and opened piece by piece. */
#define UNPACKED_BYTES_LIMIT (40 * MIB)
#define FEW_CURSORS 16

uint64_t traces_origin_unix_ns(const struct trace *traces, size_t count)
{
    uint64_t origin = UINT64_MAX;
    for (size_t i = 0; i < count; i++)
        origin = LESSER(origin, traces[i].process.origin.unix_ns);
    return origin;
}

static size_t chunk_count(const struct rows *rows)
{
    return VECTOR_COUNT(rows->waiting, struct pair);
}

void rows_open(struct rows *rows, const struct trace_set *set, enum record_kind kind)
{
    *rows = (struct rows){.reader = &rows->own_reader, .set = *set};
    rows->set.progress = kind == RECORD_KIND_CALL ? set->progress : NULL;
    for (size_t number = 0; number < set->count; number++) {
        const struct trace *trace = trace_set_at(set, number);
        uint64_t place = (uint64_t)number << 32;
        rows->total += trace->rows;
        VECTOR_EACH (struct trace_chunk, found, trace->chunks) {
            uint64_t start_ns = trace_offset_ns(trace, set->origin_unix_ns) +
                                trace_time(trace, found->chunk.earliest);
            if (!rows->error && found->chunk.record_kind == kind)
                rows->error = pairs_add(&rows->waiting, start_ns, place);
            place++;
        }
    }
    if (!rows->error)
        rows->error = pairs_sort_vector(&rows->waiting);
}

static struct chunk_request request_for(struct rows *rows, size_t index)
{
    uint64_t place = VECTOR_ITEMS(rows->waiting, struct pair)[index].value;
    const struct trace *trace = trace_set_at(&rows->set, place >> 32);
    return (struct chunk_request){trace,
                                  &VECTOR_ITEMS(trace->chunks, struct trace_chunk)[(uint32_t)place],
                                  place >> 32,
                                  trace_offset_ns(trace, rows->set.origin_unix_ns),
                                  atomic_load(&rows->fit),
                                  &rows->spares};
}

/* A slot belongs to whoever has taken its chunk, and from `is_ready` on to the taker of rows. */
bool rows_read_ahead(struct rows *rows, struct chunk_reader *reader)
{
    size_t index = atomic_load(&rows->taken);
    if (index >= atomic_load(&rows->limit) ||
        !atomic_compare_exchange_strong(&rows->taken, &index, index + 1))
        return false;
    struct chunk_ahead *slot = &rows->ahead[index % ROWS_AHEAD];
    struct chunk_request request = request_for(rows, index);
    slot->error = cursor_open(&slot->cursor, reader, &request);
    atomic_store(&slot->is_ready, true);
    return true;
}

static int take_chunk(struct rows *rows, struct chunk_cursor **cursor)
{
    size_t index = rows->opened++;
    struct chunk_request request = request_for(rows, index);
    if (rows->set.progress)
        rows->set.progress("reading calls", rows->done, rows->total);
    rows->done += request.chunk->chunk.calls;
    struct chunk_ahead *slot = &rows->ahead[index % ROWS_AHEAD];
    bool is_ahead = !atomic_compare_exchange_strong(&rows->taken, &(size_t){index}, index + 1);
    int error = 0;
    if (is_ahead) {
        while (!atomic_load(&slot->is_ready))
            if (!rows_read_ahead(rows, rows->reader))
                sched_yield();
        error = slot->error;
        *cursor = slot->cursor;
        slot->cursor = NULL;
        atomic_store(&slot->is_ready, false);
    }
    atomic_store(&rows->limit, LESSER(rows->opened + ROWS_AHEAD, chunk_count(rows)));
    return is_ahead ? error : cursor_open(cursor, rows->reader, &request);
}

/* A spill inside a call puts it in a later chunk than the calls within, which may start alike. */
static COLD bool tie_goes_to(uint64_t first, uint64_t second)
{
    const struct chunk_cursor *one = (const void *)first;
    const struct chunk_cursor *other = (const void *)second;
    const uint64_t *a = one->words + (uint32_t)one->next->value;
    const uint64_t *b = other->words + (uint32_t)other->next->value;
    if (one->number != other->number)
        return one->number < other->number;
    return a[0] != b[0] ? a[0] < b[0]
                        : record_get(a, FIELD_DEPTH, 0) < record_get(b, FIELD_DEPTH, 0);
}

static NEVER_INLINE int open_chunk(struct rows *rows)
{
    size_t count = VECTOR_COUNT(rows->heap, struct pair);
    bool is_crowded = rows->set.count > 1 && rows->open_bytes > UNPACKED_BYTES_LIMIT;
    atomic_store(&rows->fit, is_crowded ? FIT_PIECES : count >= FEW_CURSORS ? FIT_EXACT : FIT_WIDE);
    struct chunk_cursor *cursor = NULL;
    int error = take_chunk(rows, &cursor);
    if (!error && cursor && rows->open_bytes + cursor_bytes(cursor) > OPEN_BYTES_LIMIT)
        error = -EOVERFLOW;
    if (!error && cursor && !vector_grow(&rows->heap, sizeof(struct pair)))
        error = -ENOMEM;
    if (error || !cursor) {
        cursor_close(cursor, &rows->spares);
        return error;
    }
    rows->open_bytes += cursor_bytes(cursor);
    heap_push(VECTOR_ITEMS(rows->heap, struct pair), count,
              (struct pair){cursor->next->key, (uintptr_t)cursor}, tie_goes_to);
    return 0;
}

static NEVER_INLINE void leave_end(struct rows *rows, struct chunk_cursor *cursor)
{
    struct pair *heap = VECTOR_ITEMS(rows->heap, struct pair);
    size_t count = VECTOR_COUNT(rows->heap, struct pair);
    rows->error = cursor_refill(cursor);
    if (cursor->next < cursor->end) {
        heap_replace_top(heap, count, (struct pair){cursor->next->key, (uintptr_t)cursor},
                         tie_goes_to);
        return;
    }
    heap_pop(heap, count, tie_goes_to);
    rows->heap.size -= sizeof(*heap);
    rows->open_bytes -= cursor_bytes(cursor);
    cursor_close(cursor, &rows->spares);
}

struct chunk_cursor *rows_turn(struct rows *rows)
{
    struct chunk_cursor *cursor = rows->top;
    if (UNLIKELY(cursor && cursor->next == cursor->end))
        leave_end(rows, cursor);
    else if (cursor)
        heap_replace_top(VECTOR_ITEMS(rows->heap, struct pair),
                         VECTOR_COUNT(rows->heap, struct pair),
                         (struct pair){cursor->next->key, (uintptr_t)cursor}, tie_goes_to);

    const struct pair *waiting = VECTOR_ITEMS(rows->waiting, struct pair);
    while (rows->opened < chunk_count(rows) && !rows->error &&
           UNLIKELY(!rows->heap.size ||
                    waiting[rows->opened].key <= VECTOR_ITEMS(rows->heap, struct pair)->key))
        rows->error = open_chunk(rows);
    if (UNLIKELY(rows->error || !rows->heap.size))
        return rows->top = NULL;

    const struct pair *heap = VECTOR_ITEMS(rows->heap, struct pair);
    size_t count = VECTOR_COUNT(rows->heap, struct pair);
    uint64_t bound_ns = rows->opened < chunk_count(rows) ? waiting[rows->opened].key : UINT64_MAX;
    if (count > 1)
        bound_ns = LESSER(bound_ns, LESSER(heap[1].key, heap[1 + (count > 2)].key));
    rows->bound_ns = bound_ns;
    return rows->top = (struct chunk_cursor *)heap->value;
}

int rows_close(struct rows *rows)
{
    if (rows->set.progress)
        rows->set.progress(NULL, rows->total, rows->total);
    VECTOR_EACH (struct pair, item, rows->heap)
        cursor_close((struct chunk_cursor *)item->value, NULL);
    for (size_t i = 0; i < ROWS_AHEAD; i++)
        cursor_close(rows->ahead[i].cursor, NULL);
    spare_cursors_free(&rows->spares);
    vector_free(&rows->heap);
    vector_free(&rows->waiting);
    chunk_reader_free(&rows->own_reader);
    return rows->error;
}
