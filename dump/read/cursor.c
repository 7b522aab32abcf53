/* Unpacks a chunk and sorts its calls. Among hundreds of chunks, it packs them again in pieces. */
#include "dump/read/cursor.h"

#include <errno.h>

#define CHUNK_MAX_CALLS (CODEC_UNPACKED_MAX / 2)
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

/* On a coarse clock a call can start on the same tick as the one around it, so depth breaks ties.
 */
static int unpack(struct chunk_cursor *cursor, const void *bytes, size_t size, struct pair *scratch,
                  struct records *records)
{
    struct call_index index = {cursor->order, .earliest = cursor->earliest};
    int error = codec_unpack_indexed(bytes, size, cursor->words, records, &index);
    struct pair *end = cursor->order + (error ? 0 : index.count);
    if (!error && !index.is_sorted && scratch)
        pairs_sort(cursor->order, index.count, scratch);
    const struct clock_scale scale = cursor->trace->scale;
    const uint64_t origin = cursor->trace->process.origin.ticks;
    const uint64_t offset_ns = cursor->offset_ns;
    const uint64_t *words = cursor->words;
    for (struct pair *call = cursor->order; call < end; call++) {
        uint64_t start = words[(uint32_t)call->value];
        call->key = offset_ns + clock_to_ns(scale, start - LESSER(start, origin));
    }
    end->key = UINT64_MAX;
    cursor->next = cursor->order;
    cursor->end = end;
    return error;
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
    small->next = memcpy(small->order, wide->order, (calls + 1) * sizeof(struct pair));
    small->end = small->next + calls;
    memcpy(small->words, wide->words, words * sizeof(uint64_t));
    return 0;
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
    if (!reader->spare)
        reader->spare = cursor_new(&(struct chunk_cursor){0}, CHUNK_MAX_CALLS, CODEC_UNPACKED_MAX);
    struct chunk_cursor *wide = reader->spare;
    if (!wide || (!reader->scratch.size &&
                  !vector_grow(&reader->scratch, CHUNK_MAX_CALLS * sizeof(struct pair))))
        return -ENOMEM;

    wide->trace = request->trace;
    wide->number = request->number;
    wide->offset_ns = request->offset_ns;
    wide->earliest = request->chunk->chunk.earliest;
    const msgpack_object *packed = object_get(&map, "records");
    struct records records = {0};
    error = unpack(wide, packed->type == MSGPACK_OBJECT_BIN ? packed->via.bin.ptr : "",
                   packed->type == MSGPACK_OBJECT_BIN ? packed->via.bin.size : 0,
                   VECTOR_ITEMS(reader->scratch, struct pair), &records);
    size_t calls = (size_t)(wide->end - wide->next);
    if (error || calls != request->chunk->chunk.calls || !calls)
        return error || calls != request->chunk->chunk.calls ? -EBADMSG : 0;

    if (request->fit == FIT_PIECES)
        return narrow(cursor, wide);
    if (request->fit == FIT_EXACT && size_for(calls, records.count) < wide->size / 8)
        return shrink(cursor, wide, records.count);
    *cursor = wide;
    reader->spare = NULL;
    return 0;
}

size_t cursor_bytes(const struct chunk_cursor *cursor)
{
    return CURSOR_OVERHEAD + cursor->size + cursor->pieces.size;
}

void cursor_close(struct chunk_cursor *cursor, struct chunk_reader *reader)
{
    if (!cursor)
        return;
    vector_free(&cursor->pieces);
    if (reader && !reader->spare && cursor->size == size_for(CHUNK_MAX_CALLS, CODEC_UNPACKED_MAX))
        reader->spare = cursor;
    else
        pages_unmap(cursor, cursor->size);
}

void chunk_reader_free(struct chunk_reader *reader)
{
    cursor_close(reader->spare, NULL);
    fetcher_free(&reader->fetcher);
    vector_free(&reader->scratch);
}
