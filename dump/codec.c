/* Each record is coded against the one before it, and its fields against the function's last. */
#include "dump/codec.h"

#include <errno.h>
#include <string.h>

enum {
    HEAD_WIDE_FUNCTION = 1 << 6,
    HEAD_HAS_FIELDS = 1 << 7,
    HISTORY_SLOTS = 32,
    FORMAT_FIELDS = 32,
};

/* Value 0 is the mask of the fields that were present. */
struct history {
    uint64_t values[HISTORY_SLOTS][FORMAT_FIELDS];
};

/* One less than the bytes that a number needs. */
ALWAYS_INLINE unsigned width_of(uint64_t value)
{
    return (63 ^ (unsigned)__builtin_clzll(value | 1)) / 8;
}

ALWAYS_INLINE uint8_t *put_wide(uint8_t *at, uint64_t value, size_t bytes)
{
    memcpy(at, &value, sizeof(value));
    return at + bytes;
}

ALWAYS_INLINE uint8_t *put_varint(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

/* Returns the end of the record. */
ALWAYS_INLINE const uint64_t *pack_fields(const uint64_t *record, uint64_t *last, uint8_t **at)
{
    uint64_t present = record_present(record);
    uint64_t changed = present != last[0];
    last[0] = present;
    record += 3;
    FIELDS_EACH (field, present) {
        uint64_t value = *record++;
        changed |= (uint64_t)(value != last[field]) << field;
        last[field] = value;
    }
    *at = put_varint(*at, changed);
    FIELDS_EACH (field, changed)
        *at = put_varint(*at, last[field]);
    return record;
}

struct packed codec_pack(struct records records, uint8_t *bytes)
{
    struct history history = {0};
    struct packed packed = {.earliest = UINT64_MAX};
    uint8_t *at = bytes;
    uint64_t last_end = 0;
    const uint64_t *end = records.words + records.count;
    for (const uint64_t *record = records.words; record < end;) {
        uint64_t start = record[0];
        uint64_t duration = record_duration(record);
        uint32_t function = record_function(record);
        bool is_plain = record_is_plain(record);
        uint64_t gap = zigzag_encode((int64_t)(start - last_end));
        last_end = start + duration;

        unsigned is_wide = function > 0xff;
        unsigned head = width_of(gap) | width_of(duration) << 3 | is_wide * HEAD_WIDE_FUNCTION |
                        (is_plain ? 0 : HEAD_HAS_FIELDS);
        at = put_wide(at, head | function << 8, 2 + is_wide);
        at = put_wide(at, gap, width_of(gap) + 1);
        at = put_wide(at, duration, width_of(duration) + 1);
        if (LIKELY(is_plain))
            record += 2;
        else
            record = pack_fields(record, history.values[function % HISTORY_SLOTS], &at);

        if (LIKELY(function != FUNCTION_THREAD_MARK)) {
            packed.calls++;
            packed.earliest = LESSER(packed.earliest, start);
        }
    }
    packed.size = (size_t)(at - bytes);
    return packed;
}

struct input {
    const uint8_t *at;
    const uint8_t *end;
};

/* The caller has checked that `bytes` are there. */
ALWAYS_INLINE uint64_t get_wide(struct input *input, size_t bytes)
{
    uint64_t value = 0;
    if (LIKELY(input->end - input->at >= 8))
        memcpy(&value, input->at, sizeof(value));
    else
        for (size_t i = 0; i < bytes; i++)
            value |= (uint64_t)input->at[i] << 8 * i;
    input->at += bytes;
    return value & UINT64_MAX >> (64 - 8 * bytes);
}

ALWAYS_INLINE bool get_varint(struct input *input, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; shift < 64 && input->at < input->end; shift += 7) {
        uint8_t byte = *input->at++;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

ALWAYS_INLINE bool unpack_fields(struct input *input, uint64_t *last, struct call *call)
{
    uint64_t changed = 0;
    if (!get_varint(input, &changed) || changed >> FORMAT_FIELDS)
        return false;
    FIELDS_EACH (field, changed)
        if (!get_varint(input, &last[field]))
            return false;
    call->present = last[0] & FIELDS_KNOWN;
    FIELDS_EACH (field, call->present)
        call->field[field] = last[field];
    return true;
}

int codec_unpack(const uint8_t *bytes, size_t size, uint64_t *words, struct records *records)
{
    struct history history = {0};
    struct input input = {bytes, bytes + size};
    struct call call = {0};
    uint64_t last_end = 0;
    size_t count = 0;
    while (input.at < input.end) {
        unsigned head = *input.at++;
        size_t function_bytes = head & HEAD_WIDE_FUNCTION ? 2 : 1;
        size_t gap_bytes = (head & 7) + 1;
        size_t duration_bytes = (head >> 3 & 7) + 1;
        if (count >= RING_WORDS ||
            (size_t)(input.end - input.at) < function_bytes + gap_bytes + duration_bytes)
            return -EBADMSG;
        call.function = get_wide(&input, function_bytes);
        call.start = last_end + (uint64_t)zigzag_decode(get_wide(&input, gap_bytes));
        uint64_t duration = get_wide(&input, duration_bytes);
        last_end = call.start + duration;
        call.present = 0;
        if (head & HEAD_HAS_FIELDS &&
            !unpack_fields(&input, history.values[call.function % HISTORY_SLOTS], &call))
            return -EBADMSG;
        if (call.function >= FUNCTION_LIMIT ||
            (call.function == FUNCTION_THREAD_MARK && !call_has(&call, FIELD_THREAD)))
            return -EBADMSG;
        count += record_write(words + count, &call, duration);
    }
    *records = (struct records){words, count};
    return 0;
}
