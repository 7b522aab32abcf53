/* Holds a table, and writes it as CSV. */
#include "dump/table.h"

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

int table_add(struct table *table, const struct cell *cells)
{
    return vector_append(&table->cells, cells, table->column_count * sizeof(*cells));
}

void table_keep_first(struct table *table, size_t rows)
{
    table->cells.size = LESSER(table->cells.size, rows * table->column_count * sizeof(struct cell));
}

size_t table_row_count(const struct table *table)
{
    return VECTOR_COUNT(table->cells, struct cell) / GREATER(table->column_count, 1);
}

const struct cell *table_row(const struct table *table, size_t row)
{
    return VECTOR_ITEMS(table->cells, struct cell) + row * table->column_count;
}

void cell_write_number(struct out *out, const struct cell *cell, enum unit unit)
{
    out_text(out, cell->is_negative ? "-" : "");
    if (unit != UNIT_PERCENT && unit != UNIT_RATE) {
        out_format(out, "%lu", cell->number);
        return;
    }
    /* A leading 1 keeps the fraction's zeroes, and gives way to the point. */
    char fraction[NUMBER_ROOM];
    char *end = put_number(fraction, PERCENT_SCALE + cell->number % PERCENT_SCALE);
    fraction[0] = '.';
    out_format(out, "%lu", cell->number / PERCENT_SCALE);
    out_bytes(out, fraction, (size_t)(end - fraction));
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
