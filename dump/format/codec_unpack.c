/* Decodes records, and trusts nothing in them. */
#include <errno.h>
#include <string.h>

#include "dump/format/codec_layout.h"

/* No record makes the decoder read further: its times, its work, and 33 varints. */
#define LONGEST_READ (1 + 2 + 8 + 8 + 1 + sizeof(struct work) + (1 + FORMAT_FIELDS) * (size_t)10)

static const uint64_t width_masks[] = {UINT8_MAX, UINT16_MAX, UINT32_MAX, UINT64_MAX};
static const uint64_t change_masks[] = {0, UINT16_MAX, UINT32_MAX, UINT64_MAX};

ALWAYS_INLINE uint64_t get_word(const uint8_t **at, size_t bytes)
{
    uint64_t value = 0;
    memcpy(&value, *at, sizeof(value));
    *at += bytes;
    return value;
}

/* Takes 2^code bytes. */
ALWAYS_INLINE uint64_t get_wide(const uint8_t **at, unsigned code)
{
    return get_word(at, 1U << code) & width_masks[code];
}

ALWAYS_INLINE void unpack_work(const uint8_t **at, struct work *last)
{
    unsigned codes = *(*at)++;
#pragma GCC unroll 4
    for (unsigned i = 0; i < WORK_WORDS; i++, codes >>= 2)
        last->words[i] ^= get_word(at, change_bytes(codes & 3)) & change_masks[codes & 3];
}

ALWAYS_INLINE bool get_varint(const uint8_t **at, uint64_t *value)
{
    uint64_t byte = *(*at)++;
    *value = byte & 0x7f;
    for (unsigned shift = 7; byte >= 0x80 && shift < 64; shift += 7) {
        byte = *(*at)++;
        *value |= (byte & 0x7f) << shift;
    }
    return byte < 0x80;
}

ALWAYS_INLINE bool unpack_fields(const uint8_t **at, uint64_t *last)
{
    uint64_t changed = 0;
    if (!get_varint(at, &changed) || changed >> FORMAT_FIELDS)
        return false;
    FIELDS_EACH (field, changed)
        if (!get_varint(at, &last[field]))
            return false;
    return true;
}

/* Reads what follows the times, and writes the record. Returns its words, or 0 if it is bad. */
ALWAYS_INLINE size_t unpack_details(const uint8_t **at, unsigned head, struct history *history,
                                    struct call *call, uint64_t *record)
{
    struct work *work = &history->work[call->function % HISTORY_SLOTS];
    uint64_t *fields = history->fields[call->function % HISTORY_SLOTS];
    if (head & HEAD_NEW_WORK)
        unpack_work(at, work);
    if (head & HEAD_HAS_FIELDS && !unpack_fields(at, fields))
        return 0;
    uint64_t present = head & HEAD_HAS_FIELDS ? fields[0] & FIELDS_KNOWN : 0;
    call->present = present;
    call->field[FIELD_DEPTH] = present >> FIELD_DEPTH & 1 ? fields[FIELD_DEPTH] : 0;
    call->field[FIELD_THREAD] = fields[FIELD_THREAD];

    bool has_work = head & HEAD_HAS_WORK && !work_is_empty(work);
    size_t words = has_work ? 2 + WORK_WORDS : 2;
    record[0] = call->start;
    for (size_t i = 0; i < WORK_WORDS; i++)
        record[2 + i] = work->words[i];
    if (!(present | call->duration >> RECORD_DURATION_BITS)) {
        record[1] = call->duration << 16 | call->function << 2 | has_work;
        return words;
    }
    record[1] = present << 16 | call->function << 2 | RECORD_FIELDS | has_work;
    record[words++] = call->duration;
    FIELDS_EACH (field, present)
        record[words++] = fields[field];
    return words;
}

/* The last bytes are read from a padded copy, so only whole records are held against the end. */
ALWAYS_INLINE int unpack(const uint8_t *bytes, size_t size, uint64_t *words,
                         struct records *records, struct call_index *index)
{
    struct history history = {0};
    uint8_t tail[2 * LONGEST_READ] = {0};
    const uint8_t *at = bytes;
    const uint8_t *end = bytes + size;
    const uint8_t *safe_end = end - LESSER(size, LONGEST_READ);
    uint64_t last_end = 0;
    size_t count = 0;
    struct call_index listed = index ? *index : (struct call_index){0};
    uint64_t tid = 0;
    uint64_t last_key = 0;
    bool is_sorted = true;
    while (at < end) {
        if (UNLIKELY(at >= safe_end)) {
            safe_end = end = mempcpy(tail, at, (size_t)(end - at));
            at = tail;
        }
        struct call call;
        unsigned head = *at++;
        call.function = get_wide(&at, (head & HEAD_WIDE_FUNCTION) != 0);
        call.start = last_end + (uint64_t)zigzag_decode(get_wide(&at, head & 3));
        call.duration = get_wide(&at, head >> 2 & 3);
        call.present = call.field[FIELD_DEPTH] = 0;
        last_end = call.start + call.duration;
        if (count >= RING_WORDS || call.function >= FUNCTION_LIMIT)
            return -EBADMSG;
        size_t written = LIKELY(head < HEAD_HAS_WORK && call.function &&
                                !(call.duration >> RECORD_DURATION_BITS))
                             ? record_write_fixed(words + count, &call, call.duration << 16, false)
                             : unpack_details(&at, head, &history, &call, words + count);
        if (UNLIKELY(!written))
            return -EBADMSG;
        if (UNLIKELY(call.function == FUNCTION_THREAD_MARK)) {
            if (!(call.present >> FIELD_THREAD & 1))
                return -EBADMSG;
            tid = call.field[FIELD_THREAD];
        } else if (index) {
            if (UNLIKELY(call.start < listed.earliest))
                return -EBADMSG;
            uint64_t key = (call.start - listed.earliest) << CODEC_DEPTH_BITS |
                           LESSER(call.field[FIELD_DEPTH], (1U << CODEC_DEPTH_BITS) - 1);
            is_sorted &= key >= last_key;
            last_key = key;
            listed.calls[listed.count++] = (struct pair){key, tid << 32 | count};
        }
        count += written;
    }
    listed.is_sorted = is_sorted;
    if (index)
        *index = listed;
    *records = (struct records){words, count};
    return at == end ? 0 : -EBADMSG;
}

int codec_unpack(const uint8_t *bytes, size_t size, uint64_t *words, struct records *records)
{
    return unpack(bytes, size, words, records, NULL);
}

int codec_unpack_indexed(const uint8_t *bytes, size_t size, uint64_t *words,
                         struct records *records, struct call_index *index)
{
    index->count = 0;
    return unpack(bytes, size, words, records, index);
}
