/* Folds records into totals per function. */
#include "buffer/tally_shares.h"

/* Adds `calls` that each took this long. Making their bucket may move `sums`. */
ALWAYS_INLINE void add_duration(struct tally *tally, uint32_t function, uint64_t *sums,
                                uint64_t ticks, uint64_t calls)
{
    sums_add_times(sums, calls, calls * ticks, ticks, ticks, (uint128)(calls * ticks) * ticks);
    uint32_t bucket = histogram_bucket(ticks);
    if (bucket >= HISTOGRAM_BUCKETS)
        __builtin_unreachable(); /* saves asking whether its part is a share */
    word_add(cell_words(tally, function, 1 + bucket / CELL_WORDS) + bucket % CELL_WORDS, calls);
}

/* For a record with FIELD_NESTED or FIELD_DEPTH and at most a stack, as a driver's call makes. */
ALWAYS_INLINE const uint64_t *fold_layered(struct tally *tally, struct lookahead *ahead,
                                           const uint64_t *record, bool is_inner)
{
    const uint64_t *fields = record + record_fixed_words(record);
    uint64_t ticks = fields[0];
    uint64_t placed = record[1] & RECORD_WORK ? record[2] : 0;
    uint64_t *sums = cell_words(tally, record_function(record), 0);
    if (!is_inner)
        word_add(&sums[SUM_NESTED], LESSER(fields[1], ticks));
    if (placed) {
        word_add(&sums[SUM_BYTES], --placed);
        word_add(&sums[SUM_SIZED], 1);
    }
    add_duration(tally, record_function(record), sums, ticks, 1);
    const uint64_t *next = fields + 2 + (record[1] >> (16 + FIELD_STACK) & 1);
    fold_share(tally, ahead, record, next, is_inner ? fields[1] : 0,
               (uint64_t[]){1, ticks, placed});
    return next;
}

static NEVER_INLINE void fold_fixed(struct tally *tally, uint32_t function, const uint64_t *record)
{
    uint64_t *sums = cell_words(tally, function, 0);
    uint64_t placed =
        record[1] & RECORD_WORK ? work_place((const struct work *)(record + 2), FIELD_BYTES) : 0;
    if (placed) {
        word_add(&sums[SUM_BYTES], placed - 1);
        word_add(&sums[SUM_SIZED], 1);
    }
    add_duration(tally, function, sums, record[1] >> 16, 1);
    if (share_bits(record))
        share_add(tally, function, share_bits(record), 0,
                  (uint64_t[]){1, record[1] >> 16, placed - (placed > 0)});
}

/* For a record with fields. Returns whether it is a call. */
static NEVER_INLINE bool fold_record(struct tally *tally, struct lookahead *ahead,
                                     const uint64_t *record, const uint64_t *next)
{
    uint32_t function = record_function(record);
    if (UNLIKELY(function == FUNCTION_THREAD_MARK))
        return false;
    uint64_t *sums = cell_words(tally, function, 0);
    uint64_t flags = record_get(record, FIELD_FLAGS, 0);
    uint64_t depth = record_get(record, FIELD_DEPTH, 0);
    if (UNLIKELY(flags & FLAG_UNFINISHED)) {
        word_add(&sums[SUM_UNFINISHED], 1);
        fold_share(tally, ahead, record, next, depth, (uint64_t[]){1, 0, 0});
        return true;
    }
    uint64_t duration = record_duration(record);
    uint64_t nested = record_get(record, FIELD_NESTED, 0);
    if (nested)
        word_add(&sums[SUM_NESTED], LESSER(nested, duration));
    uint64_t bytes = 0;
    if (UNLIKELY(flags & FLAG_FAILED)) {
        word_add(&sums[SUM_ERRORS], 1);
    } else if (record_has(record, FIELD_BYTES)) {
        bytes = record_get(record, FIELD_BYTES, 0);
        word_add(&sums[SUM_BYTES], bytes);
        word_add(&sums[SUM_SIZED], 1);
    }
    add_duration(tally, function, sums, duration, 1);
    fold_share(tally, ahead, record, next, depth, (uint64_t[]){1, duration, bytes});
    return true;
}

/*
 * Only on a short call does our own cost show. So short calls are first counted by their exact
 * duration, at one addition each, and all their sums are worked out once, at the end of the fold.
 */
#define SHORT_TICKS 512
#define SHORT_SLOTS 32

/* The bits of a record's second word that its slot's calls have in common. */
#define SHORT_TAG ((FUNCTION_LIMIT - 1) << 2 | RECORD_WORK)

struct short_calls {
    uint32_t tag; /* 0 while the slot is free */
    uint32_t sized;
    uint64_t bytes;
    uint64_t share_bits;   /* of the first call */
    uint64_t elsewhere[3]; /* the sums of calls that went to other shares */
    uint32_t by_ticks[SHORT_TICKS];
};

/* A smaller batch is not worth clearing and summing slots for. */
#define BATCH_MIN_WORDS 4096

static uint64_t add_short_calls(struct tally *tally, const struct short_calls *slot)
{
    uint32_t function = slot->tag >> 2;
    uint64_t *sums = cell_words(tally, function, 0);
    word_add(&sums[SUM_BYTES], slot->bytes);
    word_add(&sums[SUM_SIZED], slot->sized);
    uint64_t share[3] = {[SHARE_BYTES] = slot->bytes};
    for (uint64_t ticks = 0; ticks < SHORT_TICKS; ticks++) {
        if (!slot->by_ticks[ticks])
            continue;
        add_duration(tally, function, cell_words(tally, function, 0), ticks, slot->by_ticks[ticks]);
        share[SHARE_CALLS] += slot->by_ticks[ticks];
        share[SHARE_TICKS] += slot->by_ticks[ticks] * ticks;
    }
    uint64_t calls = share[SHARE_CALLS];
    for (size_t i = 0; i < COUNT_OF(share); i++)
        share[i] -= slot->elsewhere[i];
    if (slot->share_bits)
        share_add(tally, function, slot->share_bits, 0, share);
    return calls;
}

static NEVER_INLINE void share_elsewhere(struct tally *tally, struct short_calls *slot,
                                         const uint64_t *record, uint64_t ticks)
{
    uint64_t sums[3] = {1, ticks, record[2] - (record[2] > 0)};
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        slot->elsewhere[i] += sums[i];
    if (share_bits(record))
        share_add(tally, record_function(record), share_bits(record), 0, sums);
}

/* `word` is the record's second. Returns the end of its fixed words. */
ALWAYS_INLINE const uint64_t *count_short_call(struct tally *tally, struct short_calls *slot,
                                               const uint64_t *record, uint64_t word,
                                               uint64_t ticks)
{
    slot->by_ticks[ticks]++;
    if (word & RECORD_WORK) {
        uint64_t placed = work_place((const struct work *)(record + 2), FIELD_BYTES);
        if (placed) {
            slot->sized++;
            slot->bytes += placed - 1;
        }
        if (UNLIKELY((record[3] & SHARE_MASK) != slot->share_bits))
            share_elsewhere(tally, slot, record, ticks);
        record += WORK_WORDS;
    }
    return record + 2;
}

static uint64_t fold_batch(struct tally *tally, const uint64_t **at, const uint64_t *end,
                           struct lookahead *ahead)
{
    struct short_calls slots[SHORT_SLOTS];
    for (size_t i = 0; i < SHORT_SLOTS; i++)
        slots[i].tag = 0;
    bool is_large = end - *at >= BATCH_MIN_WORDS;
    uint64_t calls = 0;
    const uint64_t *record = *at;
    while (record < end) {
        uint64_t word = record[1];
        uint32_t tag = word & SHORT_TAG;
        struct short_calls *slot = &slots[(tag >> 2) % SHORT_SLOTS];
        bool is_short = !(word & (RECORD_FIELDS | -((uint64_t)SHORT_TICKS << 16)));
        if (LIKELY(is_short && slot->tag == tag)) {
            record = count_short_call(tally, slot, record, word, word >> 16);
        } else if (is_short && !slot->tag && is_large) {
            *slot = (struct short_calls){tag, .share_bits = share_bits(record)};
        } else if (LIKELY(!(word & RECORD_FIELDS))) {
            fold_fixed(tally, tag >> 2, record);
            calls++;
            record += record_fixed_words(record);
        } else if ((word >> 16 & ~(1U << FIELD_STACK)) == 1U << FIELD_DEPTH && tag >> 2) {
            record = fold_layered(tally, ahead, record, true);
            calls++;
        } else if ((word >> 16 & ~(1U << FIELD_STACK)) == 1U << FIELD_NESTED && tag >> 2) {
            record = fold_layered(tally, ahead, record, false);
            calls++;
        } else if ((word >> 16 == 1U << FIELD_STACK || word >> 16 == 1U << FIELD_HANDLE) &&
                   record_duration(record) < SHORT_TICKS &&
                   (slot->tag ? slot->tag == tag : is_large)) {
            if (!slot->tag)
                *slot = (struct short_calls){tag, .share_bits = share_bits(record)};
            record = count_short_call(tally, slot, record, word, record_duration(record)) + 2;
        } else {
            const uint64_t *next = record + record_words(record);
            calls += fold_record(tally, ahead, record, next);
            record = next;
        }
    }
    *at = record;
    for (size_t i = 0; i < SHORT_SLOTS; i++)
        calls += slots[i].tag ? add_short_calls(tally, &slots[i]) : 0;
    return calls;
}

uint64_t tally_fold_some(struct tally *tally, struct records *records, size_t words)
{
    const uint64_t *record = records->words;
    struct lookahead ahead = {.end = record + records->count};
    uint64_t calls = fold_batch(tally, &record, record + words, &ahead);
    records->count -= (size_t)(record - records->words);
    records->words = record;
    return calls;
}

uint64_t tally_fold(struct tally *tally, struct records records)
{
    return tally_fold_some(tally, &records, records.count);
}
