/* Rows are arrays, not objects, because the page's size is bounded and keys would be most of it. */
#include "tools/html/tables.h"

#include <stdlib.h>

#include "tools/base/render.h"
#include "tools/base/short_names.h"
#include "tools/html/shapes.h"

#define NAME_LIMIT 600
#define SHORT_LIMIT 56
#define ROW_LIMIT 2048

void page_text(struct json *json, const char *key, const char *text, size_t limit)
{
    size_t length = strnlen(text, limit);
    while (length && (text[length] & 0xc0) == 0x80)
        length--;
    char *kept = must_have(malloc(length + sizeof("...")));
    utf8_repair(kept, text, length);
    if (text[length])
        memcpy(kept + length, "...", sizeof("..."));
    json_text(json, key, kept);
    free(kept);
}

void page_name(struct json *json, const char *key, const char *name)
{
    page_text(json, key, name, NAME_LIMIT);
}

/* After its cells, a row has an object with the names that are shorter, by their column. */
static void write_row(struct json *json, const struct table *table, struct set *names, size_t row)
{
    const struct cell *cells = table_row(table, row);
    json_array(json, NULL, JSON_TIGHT);
    for (size_t c = 0; c < table->column_count; c++) {
        if (cells[c].text)
            page_name(json, NULL, cells[c].text);
        else
            render_json_cell(json, NULL, &cells[c], table->columns[c].unit);
    }
    bool has_short = false;
    for (size_t c = 0; c < table->column_count; c++) {
        const char *shown = short_name_in(names, &cells[c]);
        if (!cells[c].text || strlen(shown) >= strlen(cells[c].text))
            continue;
        if (!has_short)
            json_object(json, NULL, JSON_TIGHT);
        has_short = true;
        page_name(json, table->columns[c].name, shown);
    }
    if (has_short)
        json_end(json);
    json_end(json);
}

static int discard(struct out *out)
{
    return 0;
}

/* Lists the rows that fit, and one more. Those with the most in the column `keep_by` are kept. */
static struct vector choose_rows(const struct table *table, struct set *names, const char *keep_by,
                                 size_t room)
{
    size_t by = keep_by ? table_column(table, keep_by) : table->column_count;
    struct vector order = {0};
    for (size_t row = 0; row < table_row_count(table) && (keep_by || row < ROW_LIMIT); row++) {
        struct cell weight =
            by < table->column_count ? table_row(table, row)[by] : (struct cell){0};
        must(pairs_add(&order, weight.is_known ? ~weight.number : UINT64_MAX, row));
    }
    must(pairs_sort_vector(&order));

    char scratch[256];
    struct json counter = {
        &(struct out){.data = scratch, .capacity = sizeof(scratch), .sink = discard},
        .is_in_script = true};
    struct pair *rows = VECTOR_ITEMS(order, struct pair);
    size_t count = LESSER(VECTOR_COUNT(order, struct pair), ROW_LIMIT);
    size_t kept = 0;
    for (; kept < count && page_position(&counter) + kept * strlen(",") < room; kept++)
        write_row(&counter, table, names, rows[kept].key = rows[kept].value);
    order.size = kept * sizeof(struct pair);
    must(pairs_sort_vector(&order));
    return order;
}

static void write_table(struct json *json, const struct view *view, const struct table *table,
                        size_t room)
{
    static const char *const units[] = {
        [UNIT_TEXT] = "text", [UNIT_ID] = "id",       [UNIT_COUNT] = "count",
        [UNIT_NS] = "ns",     [UNIT_BYTES] = "bytes", [UNIT_PERCENT] = "percent",
        [UNIT_RATE] = "rate"};
    json_object(json, view->name, JSON_TIGHT);
    json_number(json, "row_count", table_row_count(table));
    json_array(json, "columns", JSON_TIGHT);
    for (size_t c = 0; c < table->column_count; c++) {
        json_object(json, NULL, JSON_TIGHT);
        json_text(json, "name", table->columns[c].name);
        json_text(json, "unit", units[table->columns[c].unit]);
        json_end(json);
    }
    json_end(json);
    json_array(json, "rows", JSON_TIGHT);
    struct set names = short_names_of(table, SHORT_LIMIT);
    struct vector rows = choose_rows(table, &names, view->keep_by, room);
    VECTOR_EACH (struct pair, row, rows)
        write_row(json, table, &names, row->key);
    short_names_free(&names);
    vector_free(&rows);
    json_end(json);
    json_end(json);
}

static bool is_wanted(const struct view *view, const struct view_request *request)
{
    return !view->is_of_interest || view->is_of_interest(request);
}

void tables_want(const struct view_request *request)
{
    for (size_t i = 0; i < VIEW_COUNT; i++)
        if (is_wanted(views[i], request))
            view_want(views[i], request);
}

int tables_write(struct json *json, const struct view_request *request, uint64_t limit)
{
    struct table tables[VIEW_COUNT] = {{0}};
    struct pair order[VIEW_COUNT];
    struct pair scratch[VIEW_COUNT];
    size_t count = 0;
    int error = 0;
    for (size_t i = 0; i < VIEW_COUNT && !error; i++) {
        error = is_wanted(views[i], request) ? views[i]->table(request, &tables[i]) : 0;
        if (tables[i].cells.size)
            order[count++] = (struct pair){views[i]->page_order, i};
        if (tables[i].cells.size && views[i] == &view_step)
            shapes_write_steps(json, &tables[i]);
    }
    pairs_sort(order, count, scratch);
    json_object(json, "tables", JSON_LINES);
    for (size_t i = 0; i < count; i++)
        write_table(json, views[order[i].value], &tables[order[i].value],
                    (limit - LESSER(page_position(json), limit)) / (count - i));
    json_end(json);
    for (size_t i = 0; i < VIEW_COUNT; i++)
        vector_free(&tables[i].cells);
    return error;
}
