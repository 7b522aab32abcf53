/* Holds a table, and writes it as CSV. */
#include "dump/base/table.h"

struct cell cell_percent(uint64_t part, uint64_t whole)
{
    uint128 scaled = (uint128)part * 100 * PERCENT_SCALE + whole / 2;
    return cell_number(whole ? (uint64_t)(scaled / whole) : 0);
}

struct cell cell_rate(uint64_t bytes, uint64_t ns)
{
    return cell_if(bytes && ns,
                   (uint64_t)(((uint128)bytes * PERCENT_SCALE + ns / 2) / GREATER(ns, 1)));
}

/* A row is a word with two bits for the sort of each cell, and then a word for each. */
enum sort { SORT_UNKNOWN, SORT_NUMBER, SORT_NEGATIVE, SORT_TEXT };

static size_t row_size(const struct table *table)
{
    return (1 + table->column_count) * sizeof(uint64_t);
}

int table_add(struct table *table, const struct cell *cells)
{
    uint64_t words[1 + TABLE_COLUMN_LIMIT] = {0};
    for (size_t c = 0; c < table->column_count; c++) {
        const struct cell *cell = &cells[c];
        uint64_t sort = cell->text          ? SORT_TEXT
                        : !cell->is_known   ? SORT_UNKNOWN
                        : cell->is_negative ? SORT_NEGATIVE
                                            : SORT_NUMBER;
        words[0] |= sort << 2 * c;
        words[1 + c] = cell->text ? (uintptr_t)cell->text << 1 | cell->is_symbol : cell->number;
    }
    return vector_append(&table->cells, words, row_size(table));
}

void table_keep_first(struct table *table, size_t rows)
{
    table->cells.size = LESSER(table->cells.size, rows * row_size(table));
}

size_t table_row_count(const struct table *table)
{
    return table->cells.size / row_size(table);
}

size_t table_column(const struct table *table, const char *name)
{
    size_t column = 0;
    while (column < table->column_count && strcmp(table->columns[column].name, name) != 0)
        column++;
    return column;
}

const struct cell *table_unpack(const struct table *table, size_t row, struct cell *cells)
{
    const uint64_t *words = (const void *)(table->cells.data + row * row_size(table));
    for (size_t c = 0; c < table->column_count; c++) {
        enum sort sort = words[0] >> 2 * c & 3;
        cells[c] = sort == SORT_TEXT ? cell_text((const char *)(words[1 + c] >> 1))
                                     : cell_if(sort != SORT_UNKNOWN, words[1 + c]);
        cells[c].is_negative = sort == SORT_NEGATIVE;
        cells[c].is_symbol = sort == SORT_TEXT && words[1 + c] & 1;
    }
    return cells;
}

void cell_write_number(struct out *out, const struct cell *cell, enum unit unit)
{
    char digits[1 + NUMBER_ROOM] = "-";
    bool has_fraction = unit == UNIT_PERCENT || unit == UNIT_RATE;
    uint64_t whole = has_fraction ? cell->number / PERCENT_SCALE : cell->number;
    out_bytes(out, digits, (size_t)(put_number(digits + cell->is_negative, whole) - digits));
    if (!has_fraction)
        return;
    /* A leading 1 keeps the fraction's zeroes, and gives way to the point. */
    char *end = put_number(digits, PERCENT_SCALE + cell->number % PERCENT_SCALE);
    digits[0] = '.';
    out_bytes(out, digits, (size_t)(end - digits));
}

void table_write_csv(struct out *out, const struct table *table)
{
    for (size_t c = 0; c < table->column_count; c++)
        out_format(out, "%s%s", c ? "," : "", table->columns[c].name);
    out_text(out, "\n");
    for (size_t r = 0; r < table_row_count(table); r++) {
        const struct cell *cells = table_row(table, r);
        for (size_t c = 0; c < table->column_count; c++) {
            out_text(out, c ? "," : "");
            if (cells[c].text)
                out_csv(out, cells[c].text);
            else if (cells[c].is_known)
                cell_write_number(out, &cells[c], table->columns[c].unit);
        }
        out_text(out, "\n");
    }
}
