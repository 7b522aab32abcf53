/* Lines up columns, and writes JSON. */
#include "tools/base/render.h"

#include <stdlib.h>

#include "buffer/names.h"
#include "tools/base/short_names.h"
#include "tools/base/units.h"

#define ELLIPSIS "..."

void out_style(struct out *out, const char *style)
{
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    if (out->is_terminal && !(refusal && *refusal) && !(terminal && strcmp(terminal, "dumb") == 0))
        out_format(out, "\033[%sm", style);
}

static bool starts_character(char byte)
{
    return (byte & 0xc0) != 0x80;
}

size_t out_name(struct out *out, const char *name, size_t limit)
{
    size_t plain = 0;
    while (plain <= limit && name[plain] >= ' ' && name[plain] <= '~')
        plain++;
    if (plain <= limit && !name[plain]) {
        if (out)
            out_bytes(out, name, plain);
        return plain;
    }
    OUT_STRING(safe, 4 * NAME_MAX_LENGTH + 1);
    out_printable(&safe, name);
    size_t width = 0;
    size_t cut = safe.size;
    for (size_t i = 0; i < safe.size; i++)
        if (starts_character(safe.data[i]) && width++ == limit - strlen(ELLIPSIS))
            cut = i;
    if (out) {
        out_bytes(out, safe.data, width > limit ? cut : safe.size);
        out_text(out, width > limit ? ELLIPSIS : "");
    }
    return LESSER(width, limit);
}

struct layout {
    char titles[TABLE_COLUMN_LIMIT][32];
    struct cell header[TABLE_COLUMN_LIMIT];
    size_t widths[TABLE_COLUMN_LIMIT]; /* 0 for a column that is left out */
    size_t name_limit;
    struct set names;
};

/* `number` is room for the text. */
static const char *text_of(struct layout *layout, const struct cell *cell, enum unit unit,
                           struct readable *number)
{
    if (cell->text || !cell->is_known)
        return cell->text ? short_name_in(&layout->names, cell) : "";
    *number = readable_cell(cell, unit);
    return number->text;
}

/* Padding is owed until something follows it, so that no line ends in spaces. */
static void render_row(struct out *out, const struct table *table, const struct cell *cells,
                       struct layout *layout)
{
    static const char spaces[] = "                ";
    size_t owed = 0;
    for (size_t c = 0; c < table->column_count; c++) {
        if (!layout->widths[c])
            continue;
        enum unit unit = table->columns[c].unit;
        struct readable number;
        const char *text = text_of(layout, &cells[c], unit, &number);
        size_t limit = cells[c].text ? layout->name_limit : SIZE_MAX;
        size_t spare = layout->widths[c] - out_name(NULL, text, limit);
        owed += unit == UNIT_TEXT ? 0 : spare;
        for (size_t part; *text && (part = LESSER(owed, strlen(spaces))); owed -= part)
            out_bytes(out, spaces, part);
        out_name(out, text, limit);
        owed += 2 + (unit == UNIT_TEXT ? spare : 0);
    }
}

static void lay_out(struct layout *layout, const struct table *table, size_t name_limit,
                    bool keeps_empty)
{
    short_names_free(&layout->names);
    *layout = (struct layout){.name_limit = name_limit, .names = short_names_of(table, name_limit)};
    size_t *widths = layout->widths;
    for (size_t r = 0; r < table_row_count(table); r++) {
        const struct cell *cells = table_row(table, r);
        for (size_t c = 0; c < table->column_count; c++) {
            struct readable number;
            size_t width =
                out_name(NULL, text_of(layout, &cells[c], table->columns[c].unit, &number),
                         cells[c].text ? name_limit : SIZE_MAX);
            widths[c] = GREATER(widths[c], width);
        }
    }
    for (size_t c = 0; c < table->column_count; c++) {
        const struct column *column = &table->columns[c];
        /* Each value carries its own unit. */
        const char *title = strcmp(column->name, "gb_per_s") == 0 ? "rate" : column->name;
        size_t width = strlen(title) - (column->unit == UNIT_NS ? strlen("_ns") : 0);
        memcpy(layout->titles[c], title, width);
        layout->header[c] = cell_text(layout->titles[c]);
        if (widths[c] || keeps_empty || !table->cells.size)
            widths[c] = GREATER(widths[c], width);
    }
}

static void render_all(struct out *out, const struct table *table, struct layout *layout)
{
    out_style(out, STYLE_BOLD);
    render_row(out, table, layout->header, layout);
    out_style(out, STYLE_PLAIN);
    out_text(out, "\n");
    for (size_t r = 0; r < table_row_count(table); r++) {
        render_row(out, table, table_row(table, r), layout);
        out_text(out, "\n");
    }
    if (table->footnote)
        out_format(out, "\n%s\n", table->footnote);
}

void render_text(struct out *out, const struct table *table, size_t name_limit)
{
    struct layout layout = {0};
    lay_out(&layout, table, name_limit, false);
    render_all(out, table, &layout);
    short_names_free(&layout.names);
}

static size_t layout_width(const struct layout *layout)
{
    size_t width = 0;
    for (size_t c = 0; c < TABLE_COLUMN_LIMIT && layout->widths[c]; c++)
        width += layout->widths[c] + (c ? 2 : 0);
    return width;
}

void render_text_within(struct out *out, const struct table *table, size_t width)
{
    enum { LONGEST_NAME = 60, STEP = 4 };
    struct layout layout = {0};
    lay_out(&layout, table, LONGEST_NAME, true);
    while (layout_width(&layout) > width && layout.name_limit > GREATER(width / 3, 3 * STEP))
        lay_out(&layout, table, layout.name_limit - STEP, true);
    for (size_t count = table->column_count; layout_width(&layout) > width && count > 1;)
        layout.widths[--count] = 0;
    render_all(out, table, &layout);
    short_names_free(&layout.names);
}

void render_json_cell(struct json *json, const char *key, const struct cell *cell, enum unit unit)
{
    if (cell->text)
        json_text(json, key, cell->text);
    else if (cell->is_known)
        cell_write_number(json_value(json, key), cell, unit);
    else
        json_number(json, key, UINT64_MAX);
}

void render_json(struct json *json, const char *key, const struct table *table)
{
    json_array(json, key, JSON_LINES);
    for (size_t r = 0; r < table_row_count(table); r++) {
        const struct cell *cells = table_row(table, r);
        json_object(json, NULL, JSON_SPACED);
        for (size_t c = 0; c < table->column_count; c++)
            render_json_cell(json, table->columns[c].name, &cells[c], table->columns[c].unit);
        json_end(json);
    }
    json_end(json);
}

void render_data(struct out *out, const struct table *table, bool as_json)
{
    if (as_json)
        render_json(&(struct json){.out = out}, NULL, table);
    else
        table_write_csv(out, table);
    out_text(out, as_json ? "\n" : "");
}
