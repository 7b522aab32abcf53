/* Folds records into totals per function. */
#include "buffer/tally.h"

#include <errno.h>

#include "buffer/pages.h"

#define INDEX_SIZE (sizeof(uint16_t) * FUNCTION_LIMIT * TALLY_PARTS)

int tally_init(struct tally *tally, struct tally_cells *cells, size_t capacity)
{
    *tally = (struct tally){
        .cells = cells ? cells : pages_map(TALLY_CELLS_SIZE(capacity)),
        .capacity = capacity,
        .generation = 1,
        .index = pages_map(INDEX_SIZE),
        .owns_cells = !cells,
    };
    if (tally->cells && tally->index)
        return 0;
    tally_free(tally);
    return -ENOMEM;
}

void tally_free(struct tally *tally)
{
    if (tally->owns_cells)
        pages_unmap(tally->cells, TALLY_CELLS_SIZE(tally->capacity));
    pages_unmap(tally->index, INDEX_SIZE);
    *tally = (struct tally){0};
}

static struct tally_cell *cell_create(struct tally *tally, uint32_t function, uint32_t part)
{
    /* Buckets run out first: counts and sums stay exact for every function. */
    size_t number = tally->cells->last + 1;
    if (number + (part ? FUNCTION_LIMIT : 0) >= tally->capacity)
        return NULL;
    if (tally->provide)
        tally->provide(tally, TALLY_CELLS_SIZE(number + 1));
    struct tally_cell *cell = &tally->cells->cell[number];
    SHARED_STORE(cell->key, (uint64_t)function << 16 | part);
    SHARED_STORE(cell->words[SUM_MIN], part ? 0 : UINT64_MAX);
    /* Release: whoever counts this cell also sees its key. Pairs with ring_snapshot(). */
    __atomic_store_n(&tally->cells->last, number, __ATOMIC_RELEASE);
    tally->index[function][part] = (uint16_t)number;
    return cell;
}

static NEVER_INLINE uint64_t *cell_touch(struct tally *tally, uint32_t function, uint32_t part)
{
    uint16_t number = tally->index[function][part];
    struct tally_cell *cell =
        number ? &tally->cells->cell[number] : cell_create(tally, function, part);
    if (!cell)
        return tally->cells->cell[0].words;
    shared_copy(cell->saved, cell->words, sizeof(cell->words));
    /* The saved words precede the stamp, and the stamp any change. Pairs with tally_cell_read(). */
    __atomic_store_n(&cell->stamp, tally->generation, __ATOMIC_RELEASE);
    atomic_thread_fence(memory_order_release);
    return cell->words;
}

void tally_cell_read(const struct tally_cell *cell, uint64_t committed, struct tally_cell *copy)
{
    copy->key = SHARED_LOAD(cell->key);
    shared_copy(copy->words, cell->words, sizeof(copy->words));
    /* Acquire: if the copy saw a change, the stamp shows it. Pairs with cell_touch(). */
    atomic_thread_fence(memory_order_acquire);
    if (__atomic_load_n(&cell->stamp, __ATOMIC_ACQUIRE) > committed)
        shared_copy(copy->words, cell->saved, sizeof(copy->words));
}

/* Cell 0 is never stamped, so one comparison finds both missing and unsaved cells. */
ALWAYS_INLINE uint64_t *cell_words(struct tally *tally, uint32_t function, uint32_t part)
{
    struct tally_cell *cell = &tally->cells->cell[tally->index[function][part]];
    return LIKELY(cell->stamp == tally->generation) ? cell->words
                                                    : cell_touch(tally, function, part);
}

ALWAYS_INLINE void word_add(uint64_t *word, uint64_t value)
{
    SHARED_STORE(*word, *word + value);
}

ALWAYS_INLINE void sums_add_times(uint64_t *sums, uint64_t calls, uint64_t ticks, uint64_t min,
                                  uint64_t max, uint128 squares)
{
    word_add(&sums[SUM_TIMED], calls);
    word_add(&sums[SUM_TICKS], ticks);
    if (UNLIKELY(min < sums[SUM_MIN]))
        SHARED_STORE(sums[SUM_MIN], min);
    if (UNLIKELY(max > sums[SUM_MAX]))
        SHARED_STORE(sums[SUM_MAX], max);
    squares += (uint128)sums[SUM_SQUARES_HIGH] << 64 | sums[SUM_SQUARES_LOW];
    SHARED_STORE(sums[SUM_SQUARES_LOW], (uint64_t)squares);
    SHARED_STORE(sums[SUM_SQUARES_HIGH], (uint64_t)(squares >> 64));
}

/* Adds `calls` that each took this long. */
ALWAYS_INLINE void add_duration(struct tally *tally, uint32_t function, uint64_t *sums,
                                uint64_t ticks, uint64_t calls)
{
    sums_add_times(sums, calls, calls * ticks, ticks, ticks, (uint128)(calls * ticks) * ticks);
    uint32_t bucket = histogram_bucket(ticks);
    word_add(cell_words(tally, function, 1 + bucket / CELL_WORDS) + bucket % CELL_WORDS, calls);
}

static NEVER_INLINE void fold_fixed(struct tally *tally, uint32_t function, const uint64_t *record)
{
    uint64_t *sums = cell_words(tally, function, 0);
    add_duration(tally, function, sums, record[1] >> 16, 1);
    uint64_t placed =
        record[1] & RECORD_WORK ? work_place((const struct work *)(record + 2), FIELD_BYTES) : 0;
    if (placed) {
        word_add(&sums[SUM_BYTES], placed - 1);
        word_add(&sums[SUM_SIZED], 1);
    }
}

/* For a record with fields. Returns whether it is a call. */
ALWAYS_INLINE bool fold_record(struct tally *tally, const uint64_t *record)
{
    uint32_t function = record_function(record);
    if (UNLIKELY(function == FUNCTION_THREAD_MARK))
        return false;
    uint64_t *sums = cell_words(tally, function, 0);
    uint64_t flags = record_get(record, FIELD_FLAGS, 0);
    if (UNLIKELY(flags & FLAG_UNFINISHED)) {
        word_add(&sums[SUM_UNFINISHED], 1);
        return true;
    }
    uint64_t duration = record_duration(record);
    add_duration(tally, function, sums, duration, 1);
    uint64_t nested = record_get(record, FIELD_NESTED, 0);
    if (nested)
        word_add(&sums[SUM_NESTED], LESSER(nested, duration));
    if (UNLIKELY(flags & FLAG_FAILED)) {
        word_add(&sums[SUM_ERRORS], 1);
    } else if (record_has(record, FIELD_BYTES)) {
        word_add(&sums[SUM_BYTES], record_get(record, FIELD_BYTES, 0));
        word_add(&sums[SUM_SIZED], 1);
    }
    return true;
}

/*
 * Only on a short call does our own cost show. So short calls are first counted by their exact
 * duration, at one addition each, and all their sums are worked out once, at the end of the fold.
 */
#define SHORT_TICKS 512
#define SHORT_SLOTS 32

struct short_calls {
    uint32_t function; /* 0 while the slot is free */
    uint32_t sized;
    uint64_t bytes;
    uint32_t by_ticks[SHORT_TICKS];
};

/* A smaller batch is not worth clearing a slot for. */
#define BATCH_MIN_WORDS 128

static uint64_t add_short_calls(struct tally *tally, const struct short_calls *slot)
{
    uint64_t *sums = cell_words(tally, slot->function, 0);
    uint64_t calls = 0;
    for (uint32_t ticks = 0; ticks < SHORT_TICKS; ticks++) {
        if (slot->by_ticks[ticks])
            add_duration(tally, slot->function, sums, ticks, slot->by_ticks[ticks]);
        calls += slot->by_ticks[ticks];
    }
    word_add(&sums[SUM_BYTES], slot->bytes);
    word_add(&sums[SUM_SIZED], slot->sized);
    return calls;
}

/* `word` is the record's second. Returns the end of its fixed words. */
ALWAYS_INLINE const uint64_t *count_short_call(struct short_calls *slot, const uint64_t *record,
                                               uint64_t word, uint64_t ticks)
{
    slot->by_ticks[ticks]++;
    if (word & RECORD_WORK) {
        uint64_t placed = work_place((const struct work *)(record + 2), FIELD_BYTES);
        if (placed) {
            slot->sized++;
            slot->bytes += placed - 1;
        }
        record += WORK_WORDS;
    }
    return record + 2;
}

static uint64_t fold_batch(struct tally *tally, const uint64_t **at, const uint64_t *end)
{
    struct short_calls slots[SHORT_SLOTS];
    for (size_t i = 0; i < SHORT_SLOTS; i++)
        slots[i].function = 0;
    bool is_large = end - *at >= BATCH_MIN_WORDS;
    uint64_t calls = 0;
    const uint64_t *record = *at;
    while (record < end) {
        uint64_t word = record[1];
        uint32_t function = record_function(record);
        struct short_calls *slot = &slots[function % SHORT_SLOTS];
        bool is_short = !(word & (RECORD_FIELDS | -((uint64_t)SHORT_TICKS << 16)));
        if (LIKELY(is_short && slot->function == function)) {
            record = count_short_call(slot, record, word, word >> 16);
        } else if (is_short && !slot->function && is_large) {
            *slot = (struct short_calls){.function = function};
        } else if (LIKELY(!(word & RECORD_FIELDS))) {
            fold_fixed(tally, function, record);
            calls++;
            record += record_fixed_words(record);
        } else if (record_has_only_stack(record) && record_duration(record) < SHORT_TICKS &&
                   (slot->function ? slot->function == function : is_large)) {
            if (!slot->function)
                *slot = (struct short_calls){.function = function};
            record = count_short_call(slot, record, word, record_duration(record)) + 2;
        } else {
            calls += fold_record(tally, record);
            record += record_words(record);
        }
    }
    *at = record;
    for (size_t i = 0; i < SHORT_SLOTS; i++)
        calls += slots[i].function ? add_short_calls(tally, &slots[i]) : 0;
    return calls;
}

uint64_t tally_fold_some(struct tally *tally, struct records *records, size_t words)
{
    const uint64_t *record = records->words;
    uint64_t calls = fold_batch(tally, &record, record + words);
    records->count -= (size_t)(record - records->words);
    records->words = record;
    return calls;
}

uint64_t tally_fold(struct tally *tally, struct records records)
{
    return tally_fold_some(tally, &records, records.count);
}

void tally_merge(struct tally *tally, uint64_t function, uint64_t part, const uint64_t *words)
{
    if (function == FUNCTION_THREAD_MARK || function >= FUNCTION_LIMIT || part >= TALLY_PARTS)
        return;
    uint64_t *into = cell_words(tally, (uint32_t)function, (uint32_t)part);
    if (part == 0)
        sums_add_times(into, words[SUM_TIMED], words[SUM_TICKS], words[SUM_MIN], words[SUM_MAX],
                       (uint128)words[SUM_SQUARES_HIGH] << 64 | words[SUM_SQUARES_LOW]);
    for (size_t i = part ? 0 : SUM_NESTED; i < CELL_WORDS; i++)
        word_add(&into[i], words[i]);
}
