/* A tally's cells: making, saving, reading and merging them. */
#include "buffer/tally.h"

#include <errno.h>
#include <string.h>

#include "buffer/ring.h"
#include "buffer/tally_cells.h"

#define SHARE_LIMIT (SHARE_SLOTS * 3 / 4)
#define ROW_SIZE (TALLY_PARTS * sizeof(uint16_t))

/* When memory runs out, this many cells are still left for the sums of new functions. */
#define SPARE_CELLS 32

static bool provide_own(struct tally *tally, size_t size)
{
    struct vector *own = &tally->own_cells;
    if (size > own->size && !vector_grow(own, size - own->size))
        return false;
    tally->cells = VECTOR_ITEMS(*own, struct tally_cells);
    return true;
}

int tally_init(struct tally *tally, struct tally_cells *cells, size_t capacity)
{
    *tally = (struct tally){.cells = cells, .capacity = capacity, .generation = 1};
    if (cells) {
        const struct ring *ring = (const struct ring *)cells - 1;
        tally->open = ring->open;
        tally->state = &ring->state;
    } else {
        tally->provide = provide_own;
        provide_own(tally, TALLY_CELLS_SIZE(1));
    }
    if (tally->cells && vector_grow(&tally->index, sizeof(struct tally_index) + ROW_SIZE))
        return 0;
    tally_free(tally);
    return -ENOMEM;
}

void tally_free(struct tally *tally)
{
    vector_free(&tally->own_cells);
    vector_free(&tally->index);
    *tally = (struct tally){0};
}

void tally_clear(struct tally *tally)
{
    struct tally_cell *cells = tally->cells->cell;
    for (size_t i = 1; i <= tally->cells->last; i++)
        if (cell_part(&cells[i]) < SHARE_PART)
            tally_row(tally, cell_function(&cells[i]))[cell_part(&cells[i])] = 0;
    if (tally->shares)
        memset(share_slots(tally), 0, SHARE_SLOTS * sizeof(uint16_t));
    memset(tally->cells, 0, TALLY_CELLS_SIZE(tally->cells->last + 1));
    tally->shares = 0;
    tally->error = 0;
}

static bool provide_row(struct tally *tally, uint32_t function)
{
    if (VECTOR_ITEMS(tally->index, struct tally_index)->row_start[function])
        return true;
    const uint16_t *row = vector_grow(&tally->index, ROW_SIZE);
    struct tally_index *index = VECTOR_ITEMS(tally->index, struct tally_index);
    if (row)
        index->row_start[function] = (uint32_t)(row - index->rows);
    return row;
}

static struct tally_cell *cell_create(struct tally *tally, uint32_t function, uint32_t part)
{
    /* Buckets run out first: counts and sums stay exact for every function. */
    size_t number = tally->cells->last + 1;
    bool is_share = part >= SHARE_PART;
    size_t spared = !part ? 0 : FUNCTION_LIMIT + (is_share ? 0 : SHARE_LIMIT - tally->shares);
    if (number + spared >= tally->capacity || (is_share && tally->shares == SHARE_LIMIT))
        return NULL;
    size_t size = TALLY_CELLS_SIZE(number + 1 + (part ? SPARE_CELLS : 0));
    if ((tally->provide && !tally->provide(tally, size)) || !provide_row(tally, function)) {
        tally->error = -ENOMEM;
        return NULL;
    }
    tally->shares += is_share;
    struct tally_cell *cell = &tally->cells->cell[number];
    SHARED_STORE(cell->key, cell_key(function, part));
    SHARED_STORE(cell->words[SUM_MIN], part ? 0 : UINT64_MAX);
    /* Release: whoever counts this cell also sees its key. Pairs with copy_cells(). */
    __atomic_store_n(&tally->cells->last, number, __ATOMIC_RELEASE);
    *cell_entry(tally, function, part) = (uint16_t)number;
    return cell;
}

uint64_t *cell_touch(struct tally *tally, uint32_t function, uint32_t part)
{
    uint16_t number = *cell_entry(tally, function, part);
    struct tally_cell *cell =
        number ? &tally->cells->cell[number] : cell_create(tally, function, part);
    if (!cell)
        return part ? tally->cells->cell[0].saved : tally->cells->cell[0].words;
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
