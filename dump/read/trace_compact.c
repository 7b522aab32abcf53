/* Shrinks a loaded trace's histograms, whose cells are mostly empty, so that thousands fit. */
#include <sys/mman.h>
#include <unistd.h>

#include "dump/read/trace.h"

static bool list_buckets(struct vector *buckets, const struct tally *tally, uint32_t function)
{
    for (uint32_t part = 1; part < TALLY_PARTS; part++) {
        uint16_t cell = tally_row(tally, function)[part];
        for (uint32_t i = 0; cell && i < CELL_WORDS; i++) {
            uint64_t calls = tally->cells->cell[cell].words[i];
            struct trace_bucket bucket = {(uint16_t)function,
                                          (uint16_t)((part - 1) * CELL_WORDS + i), (uint32_t)calls};
            if (calls > UINT32_MAX ||
                (calls && vector_append(buckets, &bucket, sizeof(bucket)) != 0))
                return false;
        }
    }
    return true;
}

void trace_compact(struct trace *trace)
{
    struct tally *tally = &trace->totals;
    struct tally_cell *cells = tally->cells->cell;
    size_t last = tally->cells->last;
    for (size_t i = 1; i <= last; i++) {
        if (cell_part(&cells[i]) == 0 && cells[i].words[SUM_TIMED] &&
            !list_buckets(&trace->buckets, tally, cell_function(&cells[i]))) {
            vector_free(&trace->buckets);
            return;
        }
    }
    size_t kept = 0;
    for (size_t i = 1; i <= last; i++) {
        bool is_sums = cell_part(&cells[i]) == 0;
        if (cell_part(&cells[i]) < TALLY_PARTS)
            tally_row(tally, cell_function(&cells[i]))[cell_part(&cells[i])] =
                is_sums ? (uint16_t)++kept : 0;
        if (is_sums)
            cells[kept] = cells[i];
    }
    tally->cells->last = kept;
    size_t page = (size_t)getpagesize();
    size_t used = (TALLY_CELLS_SIZE(kept + 1) + page - 1) / page * page;
    if (used < TALLY_CELLS_SIZE(last + 1))
        madvise((char *)tally->cells + used, TALLY_CELLS_SIZE(last + 1) - used, MADV_DONTNEED);
}
