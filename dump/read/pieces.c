/* Each piece is its size and its packed records. */
#include "dump/read/pieces.h"

#include <errno.h>
#include <string.h>

#define PIECE_WORDS 400

static int add_piece(struct vector *bytes, struct records records)
{
    uint32_t size = 0;
    size_t start = bytes->size;
    char *room = vector_grow(bytes, sizeof(size) + CODEC_PACKED_MAX(records.count));
    if (!room)
        return -ENOMEM;
    size = (uint32_t)codec_pack(records, (uint8_t *)room + sizeof(size)).size;
    memcpy(room, &size, sizeof(size));
    bytes->size = start + sizeof(size) + size;
    return 0;
}

int pieces_pack(struct pieces *pieces, const uint64_t *words, const struct pair *order,
                size_t count)
{
    int error = 0;
    for (size_t i = 0; i < count && !error;) {
        uint64_t piece[PIECE_WORDS + 2 * RECORD_MAX_WORDS];
        size_t used = 0;
        for (; i < count && used < PIECE_WORDS; i++) {
            const uint64_t *record = words + (uint32_t)order[i].value;
            if (!used || order[i].value >> 32 != order[i - 1].value >> 32)
                used +=
                    record_write_thread(piece + used, record[0], (uint32_t)(order[i].value >> 32));
            memcpy(piece + used, record, record_words(record) * sizeof(*record));
            used += record_words(record);
        }
        error = add_piece(&pieces->bytes, (struct records){piece, used});
    }
    return error;
}

int pieces_unpack_next(struct pieces *pieces, uint64_t *words, struct records *records)
{
    uint32_t size = 0;
    const char *piece = pieces->bytes.data + pieces->next;
    memcpy(&size, piece, sizeof(size));
    pieces->next += sizeof(size) + size;
    return codec_unpack((const uint8_t *)piece + sizeof(size), size, words, records);
}
