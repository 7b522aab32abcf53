/* Decodes records, and trusts nothing in them. */
#include <errno.h>
#include <string.h>

#include "dump/format/codec_layout.h"

/* No record makes the decoder read further: its times, its work, and 33 varints. */
#define LONGEST_READ (1 + 2 + 8 + 8 + 1 + sizeof(struct work) + (1 + FORMAT_FIELDS) * (size_t)10)

static const uint64_t width_masks[] = {UINT8_MAX, UINT16_MAX, UINT32_MAX, UINT64_MAX};
static const uint8_t width_bytes[] = {1, 2, 4, 8};

/* For the codes of two work words at once. */
static const struct change_pair {
    uint64_t masks[2];
    uint64_t first_bytes;
    uint64_t bytes;
} change_pairs[16] = {
#define MASK(code) ((code) == 3 ? UINT64_MAX : ((uint64_t)1 << 16 * (code)) - 1)
#define PAIR(a, b)                                                                                 \
    {                                                                                              \
        {MASK(a), MASK(b)}, CHANGE_BYTES(a), CHANGE_BYTES(a) + CHANGE_BYTES(b)                     \
    }
#define PAIRS(b) PAIR(0, b), PAIR(1, b), PAIR(2, b), PAIR(3, b)
    PAIRS(0), PAIRS(1), PAIRS(2), PAIRS(3)};

ALWAYS_INLINE uint64_t word_at(const uint8_t *at)
{
    uint64_t value = 0;
    memcpy(&value, at, sizeof(value));
    return value;
}

/* Takes 2^code bytes. */
ALWAYS_INLINE uint64_t get_wide(const uint8_t **at, size_t code)
{
    uint64_t value = word_at(*at) & width_masks[code];
    *at += width_bytes[code];
    return value;
}

ALWAYS_INLINE void unpack_pair(const uint8_t **at, const struct change_pair *pair, uint64_t *words)
{
    uint64_t first = word_at(*at) & pair->masks[0];
    uint64_t second = word_at(*at + pair->first_bytes) & pair->masks[1];
    words[0] ^= first;
    words[1] ^= second;
    *at += pair->bytes;
}

ALWAYS_INLINE bool get_varint(const uint8_t **at, uint64_t *result)
{
    uint64_t byte = *(*at)++;
    uint64_t value = byte & 0x7f;
#pragma GCC unroll 2
    for (unsigned shift = 7; byte >= 0x80 && shift < 21; shift += 7)
        value |= ((byte = *(*at)++) & 0x7f) << shift;
    for (unsigned shift = 21; UNLIKELY(byte >= 0x80) && shift < 64; shift += 7)
        value |= ((byte = *(*at)++) & 0x7f) << shift;
    *result = value;
    return byte < 0x80;
}

ALWAYS_INLINE bool unpack_fields(const uint8_t **at, uint64_t *last)
{
    uint64_t changed = 0;
    if (!get_varint(at, &changed) || changed >> FORMAT_FIELDS)
        return false;
    uint64_t last_handle = last[FIELD_HANDLE];
    FIELDS_EACH (field, changed)
        if (!get_varint(at, &last[field]))
            return false;
    if (changed >> FIELD_HANDLE & 1)
        last[FIELD_HANDLE] ^= last_handle;
    return true;
}

/* Reads a record's work, and writes it if it has any. Returns RECORD_WORK or 0. */
ALWAYS_INLINE uint64_t unpack_work(const uint8_t **at, size_t head, struct work *last,
                                   uint64_t *record)
{
    struct work work = *last;
    if (head & HEAD_NEW_WORK) {
        size_t codes = *(*at)++;
        unpack_pair(at, &change_pairs[codes % 16], work.words);
        unpack_pair(at, &change_pairs[codes / 16], work.words + 2);
        *last = work;
    }
    memcpy(record + 2, &work, sizeof(work));
    return !work_is_empty(&work) ? RECORD_WORK : 0;
}

/* Returns the end of what it wrote. */
ALWAYS_INLINE uint64_t *write_fields(uint64_t *to, uint64_t present, const uint64_t *fields)
{
    if (!(present & ~FIELDS_OF_ORIGIN)) {
        *to = fields[FIELD_STACK];
        to += present >> FIELD_STACK & 1;
        *to = fields[FIELD_MODEL];
        return to + (present >> FIELD_MODEL & 1);
    }
    FIELDS_EACH (field, present)
        *to++ = fields[field];
    return to;
}

/* Makes `last`, the work of the span before, that of the next. It keeps `start` and `function`. */
ALWAYS_INLINE bool unpack_next_span(const uint8_t **at, size_t head, uint64_t *last,
                                    uint64_t *duration)
{
    last[SPAN_WORD_DELAY] += *duration + (uint64_t)zigzag_decode(get_wide(at, head & 3));
    *duration = get_wide(at, head >> 2 & 3);
    uint64_t step = zigzag_encode(1);
    bool is_whole = !(head & HEAD_OTHER_ITEM) || get_varint(at, &step);
    last[SPAN_WORD_THREAD] += (uint64_t)zigzag_decode(step) << 32;
    return is_whole;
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
    uint64_t function = 0;
    uint64_t start = 0;
    uint64_t duration = 0;
    uint64_t *record = words;
    uint64_t thread = 0;
    struct pair *listed = index ? index->calls : NULL;
    for (;;) {
        if (UNLIKELY(at >= safe_end)) {
            if (at >= end)
                break;
            safe_end = end = mempcpy(tail, at, (size_t)(end - at));
            at = tail;
        }
        size_t head = *at++;
        if (UNLIKELY((head & (HEAD_HAS_WORK | HEAD_NEW_WORK)) == HEAD_NEXT_SPAN)) {
            if (!unpack_next_span(&at, head, history.work[function % HISTORY_SLOTS].words,
                                  &duration))
                return -EBADMSG;
            head = HEAD_HAS_WORK;
        } else {
            function = *at++;
            if (UNLIKELY(head & HEAD_WIDE_FUNCTION))
                function |= (uint64_t)*at++ << 8;
            start += duration + (uint64_t)zigzag_decode(get_wide(&at, head & 3));
            duration = get_wide(&at, head >> 2 & 3);
        }
        if (UNLIKELY(record >= words + RING_WORDS || function >= FUNCTION_LIMIT))
            return -EBADMSG;

        uint64_t form =
            head & HEAD_HAS_WORK
                ? unpack_work(&at, head, &history.work[function % HISTORY_SLOTS], record)
                : 0;
        uint64_t *next = record + 2 + form * WORK_WORDS;
        uint64_t *fields = history.fields[function % HISTORY_SLOTS];
        if (head & HEAD_HAS_FIELDS && UNLIKELY(!unpack_fields(&at, fields)))
            return -EBADMSG;
        uint64_t present = head & HEAD_HAS_FIELDS ? fields[0] & FIELDS_KNOWN : 0;
        record[0] = start;
        if (present || UNLIKELY(duration >> RECORD_DURATION_BITS)) {
            record[1] = present << 16 | function << 2 | RECORD_FIELDS | form;
            *next = duration;
            next = write_fields(next + 1, present, fields);
        } else {
            record[1] = duration << 16 | function << 2 | form;
        }

        if (UNLIKELY(function == FUNCTION_THREAD_MARK)) {
            if (!(present >> FIELD_THREAD & 1))
                return -EBADMSG;
            thread = fields[FIELD_THREAD] << 32;
        } else if (index) {
            *listed++ = (struct pair){start, thread | (uint64_t)(record - words)};
            /* Another core may have read these lines last. */
            __builtin_prefetch((void *)((uintptr_t)record + 2 * KIB), true);
            __builtin_prefetch((void *)((uintptr_t)listed + 512), true);
        }
        record = next;
    }
    if (index)
        index->count = (size_t)(listed - index->calls);
    *records = (struct records){words, (size_t)(record - words)};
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
