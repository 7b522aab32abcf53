/* Each record is coded against the one before it, and its fields against the function's last. */
#include <string.h>

#include "dump/format/codec_layout.h"

/* Code n stands for 2^n bytes. Comparing is quicker than counting bits on some processors. */
ALWAYS_INLINE unsigned width_code(uint64_t value)
{
    return (unsigned)(value > UINT8_MAX) + (value > UINT16_MAX) + (value > UINT32_MAX);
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

ALWAYS_INLINE uint8_t *pack_work(uint8_t *at, const uint64_t *words, struct work *last)
{
    uint8_t *codes = at++;
    unsigned all_codes = 0;
#pragma GCC unroll 4
    for (unsigned i = 0; i < WORK_WORDS; i++) {
        uint64_t change = words[i] ^ last->words[i];
        if (!change)
            continue;
        last->words[i] = words[i];
        unsigned code = 1U + (change > UINT16_MAX) + (change > UINT32_MAX);
        at = put_wide(at, change, CHANGE_BYTES(code));
        all_codes |= code << 2 * i;
    }
    *codes = (uint8_t)all_codes;
    return at;
}

ALWAYS_INLINE uint8_t *pack_present(uint8_t *at, const uint64_t *record, uint64_t present,
                                    uint64_t *last)
{
    uint64_t changed = present != last[0];
    uint64_t last_handle = last[FIELD_HANDLE];
    last[0] = present;
    record += record_fixed_words(record);
    FIELDS_EACH (field, present) {
        uint64_t value = *++record;
        changed |= (uint64_t)(value != last[field]) << field;
        last[field] = value;
    }
    at = put_varint(at, changed);
    FIELDS_EACH (field, changed)
        at = put_varint(at, last[field] ^ (field == FIELD_HANDLE ? last_handle : 0));
    return at;
}

static NEVER_INLINE uint8_t *pack_fields(uint8_t *at, const uint64_t *record, uint64_t *last)
{
    return pack_present(at, record, record_present(record), last);
}

ALWAYS_INLINE uint8_t *pack_times(uint8_t *at, unsigned head, uint64_t function, uint64_t gap,
                                  uint64_t duration)
{
    if (LIKELY((function | gap | duration) <= UINT8_MAX))
        return put_wide(at, head | function << 8 | gap << 16 | duration << 24, 4);
    unsigned is_wide = function > UINT8_MAX;
    head |= width_code(gap) | width_code(duration) << 2 | is_wide * HEAD_WIDE_FUNCTION;
    at = put_wide(at, head | function << 8, 2 + is_wide);
    at = put_wide(at, gap, 1U << width_code(gap));
    return put_wide(at, duration, 1U << width_code(duration));
}

ALWAYS_INLINE bool work_is_same(const uint64_t *words, const struct work *last)
{
    return words[0] == last->words[0] && words[1] == last->words[1] && words[2] == last->words[2] &&
           words[3] == last->words[3];
}

struct packing {
    uint8_t *at;
    uint64_t last_end;
    uint64_t calls;
    uint64_t earliest;
};

/*
 * `form`, and the mask of the `only` field or 0, are constants at most calls, so that the common
 * records get code of their own. Returns the next record.
 */
ALWAYS_INLINE const uint64_t *pack_record(struct packing *packing, struct history *history,
                                          const uint64_t *record, unsigned form, unsigned only)
{
    uint64_t start = record[0];
    uint64_t duration = form & RECORD_FIELDS ? record_duration(record) : record[1] >> 16;
    uint32_t function = record_function(record);
    uint64_t gap = zigzag_encode((int64_t)(start - packing->last_end));
    packing->last_end = start + duration;
    if (!(form & RECORD_FIELDS) || function != FUNCTION_THREAD_MARK) {
        packing->calls++;
        packing->earliest = LESSER(packing->earliest, start);
    }

    struct work *last_work = &history->work[function % HISTORY_SLOTS];
    unsigned head =
        (form & RECORD_WORK ? HEAD_HAS_WORK : 0) | (form & RECORD_FIELDS ? HEAD_HAS_FIELDS : 0);
    if (!(form & RECORD_WORK) || work_is_same(record + 2, last_work))
        packing->at = pack_times(packing->at, head, function, gap, duration);
    else
        packing->at =
            pack_work(pack_times(packing->at, head | HEAD_NEW_WORK, function, gap, duration),
                      record + 2, last_work);
    uint64_t *last = history->fields[function % HISTORY_SLOTS];
    if (only)
        packing->at = pack_present(packing->at, record, only, last);
    else if (form & RECORD_FIELDS)
        packing->at = pack_fields(packing->at, record, last);
    size_t fixed = form & RECORD_WORK ? 2 + WORK_WORDS : 2;
    return record + (only ? fixed + 2 : form & RECORD_FIELDS ? record_words(record) : fixed);
}

/* A graph's nodes differ from one to the next in little but their times. */
ALWAYS_INLINE bool is_next_span(const uint64_t *record, const uint64_t *before)
{
    const uint64_t *work = record + 2;
    return UNLIKELY(work[SPAN_WORD_THREAD] >> 32 & SPAN_TRACED) && before &&
           record[0] == before[0] && (uint16_t)record[1] == (uint16_t)before[1] &&
           work[0] == before[2] && work[1] == before[3] &&
           (uint32_t)work[SPAN_WORD_THREAD] == (uint32_t)before[2 + SPAN_WORD_THREAD];
}

ALWAYS_INLINE const uint64_t *pack_next_span(struct packing *packing, struct history *history,
                                             const uint64_t *record)
{
    uint64_t *last = history->work[record_function(record) % HISTORY_SLOTS].words;
    const uint64_t *work = record + 2;
    uint64_t duration = record[1] >> 16;
    uint64_t gap = zigzag_encode(
        (int64_t)(work[SPAN_WORD_DELAY] - last[SPAN_WORD_DELAY] - (packing->last_end - record[0])));
    int32_t step = (int32_t)(uint32_t)((work[SPAN_WORD_THREAD] - last[SPAN_WORD_THREAD]) >> 32);
    uint8_t *at = packing->at;
    *at++ = (uint8_t)(HEAD_NEXT_SPAN | width_code(gap) | width_code(duration) << 2 |
                      (step == 1 ? 0 : HEAD_OTHER_ITEM));
    at = put_wide(at, gap, 1U << width_code(gap));
    at = put_wide(at, duration, 1U << width_code(duration));
    packing->at = step == 1 ? at : put_varint(at, zigzag_encode(step));
    packing->last_end = record[0] + duration;
    packing->calls++;
    last[SPAN_WORD_DELAY] = work[SPAN_WORD_DELAY];
    last[SPAN_WORD_THREAD] = work[SPAN_WORD_THREAD];
    return work + WORK_WORDS;
}

struct packed codec_pack(struct records records, uint8_t *bytes)
{
    enum { BOTH = RECORD_WORK | RECORD_FIELDS };
    enum { STACK = 1 << FIELD_STACK, NESTED = 1 << FIELD_NESTED, DEPTH = 1 << FIELD_DEPTH };
    struct history history = {0};
    struct packing packing = {.at = bytes, .earliest = UINT64_MAX};
    const uint64_t *end = records.words + records.count;
    const uint64_t *before = NULL;
    for (const uint64_t *own, *record = records.words; (own = record) < end; before = own) {
        unsigned form = record[1] & BOTH;
        uint64_t present = record[1] >> 16;
        if (LIKELY(form == 0)) {
            record = pack_record(&packing, &history, record, 0, 0);
        } else if (LIKELY(form == RECORD_WORK)) {
            record = is_next_span(record, before)
                         ? pack_next_span(&packing, &history, record)
                         : pack_record(&packing, &history, record, RECORD_WORK, 0);
        } else if (form == RECORD_FIELDS && present == STACK) {
            record = pack_record(&packing, &history, record, RECORD_FIELDS, STACK);
        } else if (form != RECORD_FIELDS && present == STACK) {
            record = pack_record(&packing, &history, record, BOTH, STACK);
        } else if (form != RECORD_FIELDS && present == NESTED) {
            record = pack_record(&packing, &history, record, BOTH, NESTED);
        } else if (form != RECORD_FIELDS && present == DEPTH) {
            record = pack_record(&packing, &history, record, BOTH, DEPTH);
        } else {
            record = pack_record(&packing, &history, record, form, 0);
        }
    }
    return (struct packed){(size_t)(packing.at - bytes), packing.calls, packing.earliest};
}
