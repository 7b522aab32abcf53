/* Rows are arrays, not objects, because the page's size is bounded and keys would be most of it. */
#include "tools/html/json.h"

#include <stdlib.h>

#include "dump/base/sort.h"
#include "dump/base/words.h"
#include "dump/format/format.h"
#include "tools/base/messages.h"

#define NAME_LIMIT 600
#define ROW_LIMIT 2048
#define LONGEST_ESCAPE (sizeof("\\u003c") - 1)

void json_text(struct out *out, const char *text, size_t limit)
{
    size_t length = strnlen(text, limit);
    while (length && (text[length] & 0xc0) == 0x80)
        length--;
    char *kept = must_have(malloc(length + sizeof("...")));
    utf8_repair(kept, text, length);
    if (text[length])
        memcpy(kept + length, "...", sizeof("..."));

    size_t room = LONGEST_ESCAPE * length + sizeof("\"...\"");
    struct out quoted = {.data = must_have(malloc(room)), .capacity = room - 1, .fd = -1};
    out_json(&quoted, kept);
    const char *rest = out_string(&quoted);
    for (const char *bracket; (bracket = strchr(rest, '<')); rest = bracket + 1) {
        out_bytes(out, rest, (size_t)(bracket - rest));
        out_text(out, "\\u003c");
    }
    out_text(out, rest);
    free(quoted.data);
    free(kept);
}

void json_name(struct out *out, const char *name)
{
    json_text(out, name, NAME_LIMIT);
}

void json_numbers(struct out *out, const uint64_t *numbers, size_t count)
{
    out_text(out, "[");
    for (size_t i = 0; i < count; i++)
        out_format(out, numbers[i] == NOT_KNOWN ? "%snull" : "%s%lu", i ? "," : "", numbers[i]);
    out_text(out, "]");
}

void json_categories(struct out *out, const uint64_t *numbers)
{
    for (size_t i = 0; i < CATEGORY_COUNT; i++)
        out_format(out, "%s\"%s\":%lu", i ? "," : "{", category_words[i], numbers[i]);
    out_text(out, "}");
}

size_t table_column(const struct table *table, const char *name)
{
    size_t column = 0;
    while (column < table->column_count && strcmp(table->columns[column].name, name) != 0)
        column++;
    return column;
}

static void write_row(struct out *out, const struct table *table, size_t row)
{
    const struct cell *cells = table_row(table, row);
    for (size_t c = 0; c < table->column_count; c++) {
        out_text(out, c ? "," : "[");
        if (cells[c].text)
            json_name(out, cells[c].text);
        else if (cells[c].is_known)
            cell_write_number(out, &cells[c], table->columns[c].unit);
        else
            out_text(out, "null");
    }
    out_text(out, "]");
}

static int discard(struct out *out)
{
    return 0;
}

/* Cuts `order`, which has {any, a row's number}, to the rows that fit. */
static void keep_what_fits(struct vector *order, const struct table *table, size_t room)
{
    char scratch[256];
    struct out counter = {.data = scratch, .capacity = sizeof(scratch), .sink = discard};
    size_t count = LESSER(VECTOR_COUNT(*order, struct pair), ROW_LIMIT);
    size_t kept = 0;
    for (; kept < count && json_position(&counter) + kept * strlen(",\n") < room; kept++)
        write_row(&counter, table, VECTOR_ITEMS(*order, struct pair)[kept].value);
    order->size = kept * sizeof(struct pair);
}

void json_table(struct out *out, const struct table *table, const char *keep_by, size_t room)
{
    static const char *const units[] = {
        [UNIT_TEXT] = "text", [UNIT_ID] = "id",       [UNIT_COUNT] = "count",
        [UNIT_NS] = "ns",     [UNIT_BYTES] = "bytes", [UNIT_PERCENT] = "percent",
        [UNIT_RATE] = "rate"};
    size_t by = keep_by ? table_column(table, keep_by) : table->column_count;
    struct vector order = {0};
    for (size_t row = 0; row < table_row_count(table); row++) {
        struct cell weight =
            by < table->column_count ? table_row(table, row)[by] : (struct cell){0};
        must(pairs_add(&order, weight.is_known ? ~weight.number : UINT64_MAX, row));
    }
    must(pairs_sort_vector(&order));
    keep_what_fits(&order, table, room);
    VECTOR_EACH (struct pair, item, order)
        item->key = item->value;
    must(pairs_sort_vector(&order));

    out_format(out, "{\"row_count\":%zu,\"columns\":[", table_row_count(table));
    for (size_t c = 0; c < table->column_count; c++)
        out_format(out, "%s{\"name\":\"%s\",\"unit\":\"%s\"}", c ? "," : "", table->columns[c].name,
                   units[table->columns[c].unit]);
    out_text(out, "],\"rows\":[");
    VECTOR_EACH (struct pair, item, order) {
        out_text(out, (char *)item == order.data ? "\n" : ",\n");
        write_row(out, table, item->value);
    }
    out_text(out, "]}");
    vector_free(&order);
}
