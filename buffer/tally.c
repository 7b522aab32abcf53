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

static __attribute__((noinline)) uint64_t *cell_touch(struct tally *tally, uint32_t function,
                                                      uint32_t part)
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

ALWAYS_INLINE void fold_duration(struct tally *tally, uint32_t function, uint64_t *sums,
                                 uint64_t ticks)
{
    sums_add_times(sums, 1, ticks, ticks, ticks, (uint128)ticks * ticks);
    uint32_t bucket = histogram_bucket(ticks);
    word_add(cell_words(tally, function, 1 + bucket / CELL_WORDS) + bucket % CELL_WORDS, 1);
}

ALWAYS_INLINE void fold_detailed(struct tally *tally, uint32_t function, const uint64_t *record)
{
    uint64_t *sums = cell_words(tally, function, 0);
    uint64_t flags = record_get(record, FIELD_FLAGS, 0);
    if (UNLIKELY(flags & FLAG_UNFINISHED)) {
        word_add(&sums[SUM_UNFINISHED], 1);
        return;
    }
    fold_duration(tally, function, sums, record[2]);
    uint64_t nested = record_get(record, FIELD_NESTED, 0);
    if (nested)
        word_add(&sums[SUM_NESTED], LESSER(nested, record[2]));
    if (UNLIKELY(flags & FLAG_FAILED)) {
        word_add(&sums[SUM_ERRORS], 1);
    } else if (record_present(record) & 1U << FIELD_BYTES) {
        word_add(&sums[SUM_BYTES], record_get(record, FIELD_BYTES, 0));
        word_add(&sums[SUM_SIZED], 1);
    }
}

uint64_t tally_fold_some(struct tally *tally, struct records *records, size_t words)
{
    uint64_t calls = 0;
    const uint64_t *record = records->words;
    for (const uint64_t *end = record + words; record < end;) {
        uint32_t function = record_function(record);
        if (LIKELY(record_is_plain(record))) {
            fold_duration(tally, function, cell_words(tally, function, 0), record[1] >> 16);
            calls++;
            record += 2;
            continue;
        }
        if (LIKELY(function != FUNCTION_THREAD_MARK)) {
            fold_detailed(tally, function, record);
            calls++;
        }
        record += record_words(record);
    }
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
