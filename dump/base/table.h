/* A table of results, which any output format can render. */
#pragma once

#include "buffer/pages.h"
#include "dump/base/out.h"

enum unit {
    UNIT_TEXT,
    UNIT_ID,
    UNIT_COUNT,
    UNIT_NS,
    UNIT_BYTES,
    UNIT_PERCENT, /* in ten-thousandths of a percent */
    UNIT_RATE,    /* in ten-thousandths of 10^9 bytes a second */
};

#define PERCENT_SCALE 10000
#define TABLE_COLUMN_LIMIT 32

struct column {
    const char *name;
    enum unit unit;
};

/* Zeroed is a value that is not known. */
struct cell {
    bool is_known;
    bool is_negative;
    bool is_symbol;
    uint64_t number;
    const char *text;
};

struct table {
    const struct column *columns;
    size_t column_count;
    struct vector cells;  /* packed, since a view can have a million rows */
    const char *footnote; /* for people only, or null */
};

static inline struct cell cell_if(bool is_known, uint64_t number)
{
    return (struct cell){.is_known = is_known, .number = number};
}

static inline struct cell cell_number(uint64_t number)
{
    return cell_if(true, number);
}

static inline struct cell cell_text(const char *text)
{
    return (struct cell){.is_known = true, .text = text};
}

/* The name of a kernel or function, which is shortened for people. */
static inline struct cell cell_symbol(const char *name)
{
    return (struct cell){.is_known = true, .is_symbol = name, .text = name};
}

struct cell cell_percent(uint64_t part, uint64_t whole);
struct cell cell_rate(uint64_t bytes, uint64_t ns);

/* Copies one cell for each column. The texts must outlive the table. */
int table_add(struct table *table, const struct cell *cells);
void table_keep_first(struct table *table, size_t rows);
size_t table_row_count(const struct table *table);

/* The position of a column, or their count if there is none of that name. */
size_t table_column(const struct table *table, const char *name);

const struct cell *table_unpack(const struct table *table, size_t row, struct cell *cells);

/* A row's cells, which last to the end of the block. */
#define table_row(table, row) table_unpack(table, row, (struct cell[TABLE_COLUMN_LIMIT]){{0}})

/* A known number as programs read it. */
void cell_write_number(struct out *out, const struct cell *cell, enum unit unit);

void table_write_csv(struct out *out, const struct table *table);
