/* Unpacks a chunk and sorts its calls. Among hundreds of chunks, it packs them again in pieces. */
#include "dump/read/cursor.h"

#include <errno.h>
#include <stdatomic.h>

#define CHUNK_MAX_CALLS (CODEC_UNPACKED_MAX / 2)
#define DEPTH_BITS 8
#define PIECE_WORDS 400
#define PIECE_ROOM (PIECE_WORDS + 3 * RECORD_MAX_WORDS)
#define CURSOR_OVERHEAD (16 * KIB)

static size_t size_for(size_t calls, size_t words)
{
    return sizeof(struct chunk_cursor) + (calls + 1) * sizeof(struct pair) +
           (words + RECORD_MAX_WORDS) * sizeof(uint64_t);
}

/* A copy of `model` with that much room. */
static struct chunk_cursor *cursor_new(const struct chunk_cursor *model, size_t calls, size_t words)
{
    struct chunk_cursor *cursor = pages_map(size_for(calls, words));
    if (!cursor)
        return NULL;
    *cursor = *model;
    cursor->size = size_for(calls, words);
    cursor->words = (uint64_t *)(cursor->order + calls + 1);
    return cursor;
}

/* On a coarse clock a call can start on the same tick as the one around it: depth breaks ties. */
static void sort_calls(struct chunk_cursor *cursor, struct pair *end, struct pair *scratch)
{
    for (struct pair *call = cursor->order; call < end; call++) {
        const uint64_t *record = cursor->words + (uint32_t)call->value;
        call->key = (record[0] - cursor->earliest) << DEPTH_BITS |
                    LESSER(record_get(record, FIELD_DEPTH, 0), (1U << DEPTH_BITS) - 1);
    }
    pairs_sort(cursor->order, (size_t)(end - cursor->order), scratch);
    for (struct pair *call = cursor->order; call < end; call++)
        call->key = cursor->words[(uint32_t)call->value];
}

/* Pieces are in order already, and have no `scratch`. */
static int unpack(struct chunk_cursor *cursor, const void *bytes, size_t size, struct pair *scratch,
                  struct records *records)
{
    struct call_index index = {cursor->order, 0};
    int error = codec_unpack_indexed(bytes, size, cursor->words, records, &index);
    struct pair *end = cursor->order + index.count;
    for (const struct pair *call = cursor->order + 1; scratch && call < end; call++) {
        if (call[-1].key >= call->key) {
            sort_calls(cursor, end, scratch);
            break;
        }
    }
    const struct clock_scale scale = cursor->trace->scale;
    const uint64_t origin = cursor->trace->process.origin.ticks;
    const uint64_t offset_ns = cursor->offset_ns;
    const uint64_t earliest = cursor->earliest;
    for (struct pair *call = cursor->order; call < end; call++) {
        if (UNLIKELY(call->key < earliest))
            error = -EBADMSG;
        call->key = offset_ns + clock_to_ns(scale, call->key - LESSER(call->key, origin));
    }
    end->key = UINT64_MAX;
    cursor->next = cursor->order;
    cursor->end = end;
    return error;
}

/* A span has its call's start. Annotations from before may reach into the window. */
static void keep_window(struct chunk_cursor *cursor, enum record_kind kind)
{
    const struct trace *trace = cursor->trace;
    struct pair *end = cursor->order + (cursor->end - cursor->order);
    while (end > cursor->next && end[-1].key - cursor->offset_ns >= trace->to_ns)
        end--;
    end->key = UINT64_MAX;
    cursor->end = end;
    while (kind != RECORD_KIND_ANNOTATION && cursor->next < end &&
           cursor->next->key - cursor->offset_ns < trace->from_ns)
        cursor->next++;
}

static int add_piece(struct vector *pieces, struct records records)
{
    uint32_t size = 0;
    size_t start = pieces->size;
    char *room = vector_grow(pieces, sizeof(size) + CODEC_PACKED_MAX(records.count));
    if (!room)
        return -ENOMEM;
    size = (uint32_t)codec_pack(records, (uint8_t *)room + sizeof(size)).size;
    memcpy(room, &size, sizeof(size));
    pieces->size = start + sizeof(size) + size;
    return 0;
}

static int pack_pieces(struct vector *pieces, const struct chunk_cursor *wide)
{
    int error = 0;
    for (const struct pair *call = wide->next; call < wide->end && !error;) {
        uint64_t piece[PIECE_ROOM];
        size_t used = 0;
        for (; call < wide->end && used < PIECE_WORDS; call++) {
            const uint64_t *record = wide->words + (uint32_t)call->value;
            if (!used || call->value >> 32 != call[-1].value >> 32)
                used += record_write_thread(piece + used, record[0], (uint32_t)(call->value >> 32));
            record_copy(piece + used, record);
            used += record_words(record);
        }
        error = add_piece(pieces, (struct records){piece, used});
    }
    return error;
}

int cursor_refill(struct chunk_cursor *cursor)
{
    if (cursor->next_piece == cursor->pieces.size)
        return 0;
    uint32_t size = 0;
    const char *piece = cursor->pieces.data + cursor->next_piece;
    memcpy(&size, piece, sizeof(size));
    cursor->next_piece += sizeof(size) + size;
    return unpack(cursor, piece + sizeof(size), size, NULL, &(struct records){0});
}

static int narrow(struct chunk_cursor **cursor, const struct chunk_cursor *wide)
{
    *cursor = cursor_new(wide, PIECE_ROOM / 2, PIECE_ROOM);
    int error = *cursor ? pack_pieces(&(*cursor)->pieces, wide) : -ENOMEM;
    return error ? error : cursor_refill(*cursor);
}

static int shrink(struct chunk_cursor **cursor, const struct chunk_cursor *wide, size_t words)
{
    size_t calls = (size_t)(wide->end - wide->next);
    struct chunk_cursor *small = *cursor = cursor_new(wide, calls, words);
    if (!small)
        return -ENOMEM;
    small->next = memcpy(small->order, wide->next, (calls + 1) * sizeof(struct pair));
    small->end = small->next + calls;
    memcpy(small->words, wide->words, words * sizeof(uint64_t));
    return 0;
}

static struct chunk_cursor *take_wide(struct spare_cursors *spares)
{
    struct chunk_cursor *wide = NULL;
    for (size_t i = 0; i < COUNT_OF(spares->cursors) && !wide; i++)
        wide = atomic_exchange(&spares->cursors[i], NULL);
    return wide ? wide : cursor_new(&(struct chunk_cursor){0}, CHUNK_MAX_CALLS, CODEC_UNPACKED_MAX);
}

int cursor_open(struct chunk_cursor **cursor, struct chunk_reader *reader,
                const struct chunk_request *request)
{
    *cursor = NULL;
    msgpack_object map;
    int error = trace_fetch(request->trace, request->chunk->location, &reader->fetcher, &map);
    /* A running flight recorder has deleted the segment since we saw it. */
    if (error)
        return error == -ENOENT && request->trace->is_running ? 0 : error;
    bool has_scratch = reader->scratch.size ||
                       vector_grow(&reader->scratch, CHUNK_MAX_CALLS * sizeof(struct pair));
    struct chunk_cursor *wide = has_scratch ? take_wide(request->spares) : NULL;
    if (!wide)
        return -ENOMEM;

    wide->trace = request->trace;
    wide->number = request->number;
    wide->offset_ns = request->offset_ns;
    wide->earliest = request->chunk->chunk.earliest;
    const msgpack_object *packed = object_get(&map, "records");
    bool has_records = packed->type == MSGPACK_OBJECT_BIN && packed->via.bin.size;
    struct records records = {0};
    error =
        unpack(wide, has_records ? packed->via.bin.ptr : "", has_records ? packed->via.bin.size : 0,
               VECTOR_ITEMS(reader->scratch, struct pair), &records);
    if (error || (size_t)(wide->end - wide->next) != request->chunk->chunk.calls)
        error = -EBADMSG;
    else if (wide->trace->is_narrowed)
        keep_window(wide, request->chunk->chunk.record_kind);
    size_t calls = error ? 0 : (size_t)(wide->end - wide->next);
    if (calls && request->fit == FIT_PIECES)
        error = narrow(cursor, wide);
    else if (calls && request->fit == FIT_EXACT && size_for(calls, records.count) < wide->size / 8)
        error = shrink(cursor, wide, records.count);
    else if (calls)
        *cursor = wide;
    if (*cursor != wide)
        cursor_close(wide, request->spares);
    return error;
}

size_t cursor_bytes(const struct chunk_cursor *cursor)
{
    return CURSOR_OVERHEAD + cursor->size + cursor->pieces.size;
}

void cursor_close(struct chunk_cursor *cursor, struct spare_cursors *spares)
{
    if (!cursor)
        return;
    vector_free(&cursor->pieces);
    bool is_wide = cursor->size == size_for(CHUNK_MAX_CALLS, CODEC_UNPACKED_MAX);
    for (size_t i = 0; spares && is_wide && i < COUNT_OF(spares->cursors); i++)
        if (atomic_compare_exchange_strong(&spares->cursors[i], &(struct chunk_cursor *){NULL},
                                           cursor))
            return;
    pages_unmap(cursor, cursor->size);
}

void chunk_reader_free(struct chunk_reader *reader)
{
    fetcher_free(&reader->fetcher);
    vector_free(&reader->scratch);
}

void spare_cursors_free(struct spare_cursors *spares)
{
    for (size_t i = 0; i < COUNT_OF(spares->cursors); i++)
        cursor_close(spares->cursors[i], NULL);
}
