/* Folds records into totals per function. */
#include "buffer/tally.h"

#include <errno.h>
#include <string.h>

#include "buffer/pages.h"
#include "buffer/ring.h"

/* After the index by function and part comes a hash table of the shares' cells. */
#define SHARE_BITS 12
#define SHARE_SLOTS (1U << SHARE_BITS)
#define SHARE_LIMIT (SHARE_SLOTS * 3 / 4)
#define INDEX_SIZE (sizeof(uint16_t) * (FUNCTION_LIMIT * TALLY_PARTS + SHARE_SLOTS))

int tally_init(struct tally *tally, struct tally_cells *cells, size_t capacity)
{
    *tally = (struct tally){
        .cells = cells ? cells : pages_map(TALLY_CELLS_SIZE(capacity)),
        .capacity = capacity,
        .generation = 1,
        .index = pages_map(INDEX_SIZE),
        .owns_cells = !cells,
    };
    if (cells) {
        const struct ring *ring = (const struct ring *)cells - 1;
        tally->open = ring->open;
        tally->state = &ring->state;
    }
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

ALWAYS_INLINE uint64_t cell_key(uint32_t function, uint32_t part)
{
    return (uint64_t)part << 16 | function;
}

ALWAYS_INLINE uint16_t *share_slots(const struct tally *tally)
{
    return (uint16_t *)(tally->index + FUNCTION_LIMIT);
}

/* Where the cell's number is kept, which is 0 until it exists. */
ALWAYS_INLINE uint16_t *cell_entry(const struct tally *tally, uint32_t function, uint32_t part)
{
    if (part < SHARE_PART)
        return &tally->index[function][part];
    uint16_t *slots = share_slots(tally);
    uint64_t key = cell_key(function, part);
    size_t slot = slot_of(key, SHARE_BITS);
    while (UNLIKELY(tally->cells->cell[slots[slot]].key != key) && slots[slot])
        slot = (slot + 1) % SHARE_SLOTS;
    return &slots[slot];
}

void tally_clear(struct tally *tally)
{
    struct tally_cell *cells = tally->cells->cell;
    for (size_t i = 1; i <= tally->cells->last; i++)
        if (cell_part(&cells[i]) < SHARE_PART)
            tally->index[cell_function(&cells[i])][cell_part(&cells[i])] = 0;
    if (tally->shares)
        memset(share_slots(tally), 0, SHARE_SLOTS * sizeof(uint16_t));
    memset(tally->cells, 0, TALLY_CELLS_SIZE(tally->cells->last + 1));
    tally->shares = 0;
}

static struct tally_cell *cell_create(struct tally *tally, uint32_t function, uint32_t part)
{
    /* Buckets run out first: counts and sums stay exact for every function. */
    size_t number = tally->cells->last + 1;
    bool is_share = part >= SHARE_PART;
    size_t spared = !part ? 0 : FUNCTION_LIMIT + (is_share ? 0 : SHARE_LIMIT - tally->shares);
    if (number + spared >= tally->capacity || (is_share && tally->shares == SHARE_LIMIT))
        return NULL;
    tally->shares += is_share;
    if (tally->provide)
        tally->provide(tally, TALLY_CELLS_SIZE(number + 1));
    struct tally_cell *cell = &tally->cells->cell[number];
    SHARED_STORE(cell->key, cell_key(function, part));
    SHARED_STORE(cell->words[SUM_MIN], part ? 0 : UINT64_MAX);
    /* Release: whoever counts this cell also sees its key. Pairs with ring_snapshot(). */
    __atomic_store_n(&tally->cells->last, number, __ATOMIC_RELEASE);
    *cell_entry(tally, function, part) = (uint16_t)number;
    return cell;
}

static NEVER_INLINE uint64_t *cell_touch(struct tally *tally, uint32_t function, uint32_t part)
{
    uint16_t number = *cell_entry(tally, function, part);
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
    struct tally_cell *cell = &tally->cells->cell[*cell_entry(tally, function, part)];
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

/* The bits of a record's second work word that decide its share. */
#define SHARE_MASK                                                                                 \
    (place_mask(FIELD_DIRECTION) << work_places[FIELD_DIRECTION].shift |                           \
     place_mask(FIELD_DEVICE) << work_places[FIELD_DEVICE].shift)

ALWAYS_INLINE uint64_t share_bits(const uint64_t *record)
{
    return record[1] & RECORD_WORK ? record[3] & SHARE_MASK : 0;
}

ALWAYS_INLINE uint64_t *share_add(struct tally *tally, uint32_t function, uint64_t bits,
                                  uint32_t outer, const uint64_t sums[3])
{
    struct work work = {{0, bits}};
    uint32_t direction = (uint32_t)work_place(&work, FIELD_DIRECTION);
    struct tally_share share = {direction - (direction > 0),
                                (uint32_t)work_place(&work, FIELD_DEVICE), outer};
    uint64_t *words = cell_words(tally, function, share_part(share));
    word_add(&words[SHARE_CALLS], sums[SHARE_CALLS]);
    word_add(&words[SHARE_TICKS], sums[SHARE_TICKS]);
    word_add(&words[SHARE_BYTES], sums[SHARE_BYTES]);
    return words;
}

struct outer {
    uint32_t function;
    bool has_bytes;
};

/* A call's record comes before that of the call around it, which is looked for once for all. */
struct lookahead {
    const uint64_t *end;
    struct outer_record {
        const uint64_t *record; /* the next one of less than `depth`, or the end */
        uint64_t depth;
    } found[4];
};

static NEVER_INLINE struct outer outer_among_open(const struct tally *tally, uint64_t start,
                                                  uint64_t depth)
{
    if (!tally->open)
        return (struct outer){OUTER_NOT_KNOWN, true};
    uint32_t count = state_open(atomic_load_explicit(tally->state, memory_order_relaxed));
    for (uint32_t above = LESSER(count, RING_OPEN_CALLS); above; above--) {
        const struct call *call = &tally->open[above - 1].call;
        if (SHARED_LOAD(tally->open[above - 1].frame) && call->start <= start &&
            !call_is(call, FLAG_HIDDEN) && call_get(call, FIELD_DEPTH, 0) == depth - 1)
            return (struct outer){call->function % FUNCTION_LIMIT, call_has(call, FIELD_BYTES)};
    }
    return (struct outer){0};
}

static NEVER_INLINE struct outer outer_of(const struct tally *tally, struct lookahead *ahead,
                                          const uint64_t *record, const uint64_t *next,
                                          uint64_t depth)
{
    struct outer_record *found = &ahead->found[depth % COUNT_OF(ahead->found)];
    if (found->depth != depth || found->record < next) {
        while (next < ahead->end && record_get(next, FIELD_DEPTH, 0) >= depth)
            next += record_words(next);
        *found = (struct outer_record){next, depth};
    }
    const uint64_t *outer = found->record;
    if (UNLIKELY(outer >= ahead->end || outer[0] > record[0]))
        return outer_among_open(tally, record[0], depth);
    return (struct outer){record_function(outer), record_has(outer, FIELD_BYTES)};
}

/* The record of an outermost call whose only field is its nested time. */
#define OUTERMOST_MASK (~(uint64_t)0xffff | RECORD_FIELDS)
#define OUTERMOST ((uint64_t)1 << FIELD_NESTED << 16 | RECORD_FIELDS)

ALWAYS_INLINE void fold_share(struct tally *tally, struct lookahead *ahead, const uint64_t *record,
                              const uint64_t *next, uint64_t depth, const uint64_t sums[3])
{
    struct outer outer = {0};
    if (depth == 1 && next < ahead->end && (next[1] & OUTERMOST_MASK) == OUTERMOST &&
        next[0] <= record[0])
        outer = (struct outer){record_function(next), next[1] & RECORD_WORK && next[2]};
    else if (depth)
        outer = outer_of(tally, ahead, record, next, depth);
    uint64_t bits = share_bits(record);
    if (!bits && !outer.function)
        return;
    uint64_t *words = share_add(tally, record_function(record), bits, outer.function, sums);
    if (outer.has_bytes)
        word_add(&words[SHARE_REPEATED_BYTES], sums[SHARE_BYTES]);
}

/* For a record whose one field is FIELD_NESTED or FIELD_DEPTH, as when a runtime calls its driver.
 */
ALWAYS_INLINE const uint64_t *fold_layered(struct tally *tally, struct lookahead *ahead,
                                           const uint64_t *record, bool is_inner)
{
    const uint64_t *fields = record + record_fixed_words(record);
    uint64_t ticks = fields[0];
    uint64_t placed = record[1] & RECORD_WORK ? record[2] : 0;
    uint64_t *sums = cell_words(tally, record_function(record), 0);
    add_duration(tally, record_function(record), sums, ticks, 1);
    if (!is_inner)
        word_add(&sums[SUM_NESTED], LESSER(fields[1], ticks));
    if (placed) {
        word_add(&sums[SUM_BYTES], --placed);
        word_add(&sums[SUM_SIZED], 1);
    }
    fold_share(tally, ahead, record, fields + 2, is_inner ? fields[1] : 0,
               (uint64_t[]){1, ticks, placed});
    return fields + 2;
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
    add_duration(tally, function, sums, duration, 1);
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

/* A smaller batch is not worth clearing a slot for. */
#define BATCH_MIN_WORDS 128

static uint64_t add_short_calls(struct tally *tally, const struct short_calls *slot)
{
    uint32_t function = slot->tag >> 2;
    uint64_t *sums = cell_words(tally, function, 0);
    uint64_t share[3] = {[SHARE_BYTES] = slot->bytes};
    for (uint64_t ticks = 0; ticks < SHORT_TICKS; ticks++) {
        if (!slot->by_ticks[ticks])
            continue;
        add_duration(tally, function, sums, ticks, slot->by_ticks[ticks]);
        share[SHARE_CALLS] += slot->by_ticks[ticks];
        share[SHARE_TICKS] += slot->by_ticks[ticks] * ticks;
    }
    word_add(&sums[SUM_BYTES], slot->bytes);
    word_add(&sums[SUM_SIZED], slot->sized);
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
        } else if (word >> 16 == 1U << FIELD_DEPTH && tag >> 2) {
            record = fold_layered(tally, ahead, record, true);
            calls++;
        } else if (word >> 16 == 1U << FIELD_NESTED && tag >> 2) {
            record = fold_layered(tally, ahead, record, false);
            calls++;
        } else if (record_has_only_stack(record) && record_duration(record) < SHORT_TICKS &&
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

void tally_merge(struct tally *tally, uint64_t function, uint64_t part, const uint64_t *words)
{
    if (function == FUNCTION_THREAD_MARK || function >= FUNCTION_LIMIT ||
        (part >= TALLY_PARTS && part / SHARE_PART != 1))
        return;
    uint64_t *into = cell_words(tally, (uint32_t)function, (uint32_t)part);
    if (part == 0)
        sums_add_times(into, words[SUM_TIMED], words[SUM_TICKS], words[SUM_MIN], words[SUM_MAX],
                       (uint128)words[SUM_SQUARES_HIGH] << 64 | words[SUM_SQUARES_LOW]);
    for (size_t i = part ? 0 : SUM_NESTED; i < CELL_WORDS; i++)
        word_add(&into[i], words[i]);
}
