/*
 * Totals per function, kept in cells that a kill cannot tear.
 *
 * One thread folds records into a tally. The first time a fold touches a cell, it saves the cell's
 * words and stamps it with the fold's generation. A reader that knows the last committed
 * generation takes the saved words from any cell with a later stamp, so a fold has happened
 * either wholly or not at all.
 */
#pragma once

#include "buffer/histogram.h"
#include "buffer/pages.h"
#include "buffer/record.h"

#define CELL_WORDS 16

/* Part 0 of a function holds these sums. Part n holds buckets from (n - 1) * CELL_WORDS on. */
#define TALLY_PARTS (1 + HISTOGRAM_BUCKETS / CELL_WORDS)

/* Part of the trace format. Times are in ticks and leave out calls that never returned. */
enum sum {
    SUM_TIMED,
    SUM_TICKS,
    SUM_MIN,
    SUM_MAX,
    SUM_SQUARES_LOW,
    SUM_SQUARES_HIGH,
    SUM_NESTED,
    SUM_UNFINISHED,
    SUM_ERRORS,
    SUM_BYTES,
    SUM_SIZED,          /* calls that added to SUM_BYTES */
    SUM_COUNTED_ONLY,   /* calls of a getter that were never a record */
    SUM_COUNTED_ERRORS, /* those of them that are in SUM_ERRORS */
};

static inline uint64_t sums_calls(const uint64_t *sums)
{
    return sums[SUM_TIMED] + sums[SUM_UNFINISHED] + sums[SUM_COUNTED_ONLY];
}

/*
 * A share is those calls of a function that have one device, one direction and one function around
 * them. Calls that have none of the three are in no share. Its part and its sums are part of the
 * trace format.
 */
#define SHARE_PART (1U << 26)
#define OUTER_NOT_KNOWN FUNCTION_LIMIT

struct tally_share {
    uint32_t direction; /* 3 bits */
    uint32_t device;    /* 10 bits: the ordinal plus one, or 0 */
    uint32_t outer;     /* 13 bits: a function, 0 for none, or OUTER_NOT_KNOWN */
};

enum share_sum {
    SHARE_CALLS,
    SHARE_TICKS,
    SHARE_BYTES,
    SHARE_REPEATED_BYTES, /* of those: in calls whose outer call has bytes too */
};

static inline uint32_t share_part(struct tally_share share)
{
    return SHARE_PART | share.outer << 13 | share.device << 3 | share.direction;
}

static inline struct tally_share share_of_part(uint32_t part)
{
    return (struct tally_share){part % 8, (part >> 3) % 1024, (part >> 13) % 8192};
}

struct tally_cell {
    uint64_t key; /* part << 16 | function */
    uint64_t stamp;
    uint64_t words[CELL_WORDS];
    uint64_t saved[CELL_WORDS];
};

/* Cell 0 takes what has no cell: sums go to its `words`, and buckets and shares to `saved`. */
struct tally_cells {
    uint64_t last; /* the highest cell in use */
    struct tally_cell cell[];
};

#define TALLY_CELLS_SIZE(count) (sizeof(struct tally_cells) + (count) * sizeof(struct tally_cell))
#define TALLY_MAX_CELLS 65536

/* The shares' cells are found through a hash table. */
#define SHARE_BITS 12
#define SHARE_SLOTS (1U << SHARE_BITS)

/* Numbers of cells, or 0 for none. A function that has no row yet is sent to an empty one. */
struct tally_index {
    uint32_t row_start[FUNCTION_LIMIT];
    uint16_t shares[SHARE_SLOTS];
    uint16_t rows[]; /* of TALLY_PARTS each */
};

/* The cells and the index may move whenever a cell is made. A cell keeps its number. */
struct tally {
    struct tally_cells *cells;
    size_t capacity; /* the most cells that it may ever have */
    uint64_t generation;
    struct vector index; /* struct tally_index */
    size_t shares;
    /* The calls that are open after the records, and a ring's state that counts them; or null. */
    const struct open_call *open;
    const _Atomic uint64_t *state;
    /* Called, if set, before a cell is made: makes `cells` at least this many bytes, or fails. */
    bool (*provide)(struct tally *tally, size_t size);
    struct vector own_cells;
    int error; /* memory ran out, and something went to cell 0 */
};

/* The numbers of a function's cells, by part; 0 where there is none. */
ALWAYS_INLINE uint16_t *tally_row(const struct tally *tally, size_t function)
{
    struct tally_index *index = VECTOR_ITEMS(tally->index, struct tally_index);
    return index->rows + index->row_start[function];
}

static inline uint32_t cell_function(const struct tally_cell *cell)
{
    return cell->key & 0xffff;
}

static inline uint32_t cell_part(const struct tally_cell *cell)
{
    return (uint32_t)(cell->key >> 16);
}

/* `cells` is a new ring's ring_cells(), or null for memory of the tally's own. */
int tally_init(struct tally *tally, struct tally_cells *cells, size_t capacity);
void tally_free(struct tally *tally);

/* Empties a tally that nobody else reads, and keeps its memory. */
void tally_clear(struct tally *tally);

/* The calls so far that are in no function's sums, for want of memory. */
static inline uint64_t tally_uncounted(const struct tally *tally)
{
    return tally->cells->cell[0].words[SUM_TIMED] + tally->cells->cell[0].words[SUM_UNFINISHED];
}

/* Returns the number of calls among the records. */
uint64_t tally_fold(struct tally *tally, struct records records);

/* The same for the records that start within the first `words`, which are taken off `records`. */
uint64_t tally_fold_some(struct tally *tally, struct records *records, size_t words);

/* Adds the words of another tally's cell. A key out of range is ignored. */
void tally_merge(struct tally *tally, uint64_t function, uint64_t part, const uint64_t *words);

/* Copies a cell that another thread may be folding into, as it was at generation `committed`. */
void tally_cell_read(const struct tally_cell *cell, uint64_t committed, struct tally_cell *copy);
