/* Lines up columns, and writes JSON. */
#include "tools/render.h"

#include <stdlib.h>

#include "buffer/names.h"
#include "tools/units.h"

#define COLUMN_LIMIT 32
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

static size_t out_cell(struct out *out, const struct cell *cell, enum unit unit, size_t limit)
{
    if (cell->text)
        return out_name(out, cell->text, limit);
    return cell->is_known ? out_name(out, readable_cell(cell, unit).text, SIZE_MAX) : 0;
}

/* Padding is owed until something follows it, so that no line ends in spaces. */
static void render_row(struct out *out, const struct table *table, const struct cell *cells,
                       const size_t *widths, size_t limit)
{
    size_t owed = 0;
    for (size_t c = 0; c < table->column_count; c++) {
        enum unit unit = table->columns[c].unit;
        size_t width = out_cell(NULL, &cells[c], unit, limit);
        owed += unit == UNIT_TEXT ? 0 : widths[c] - width;
        for (; width && owed; owed--)
            out_text(out, " ");
        out_cell(out, &cells[c], unit, limit);
        owed += 2 + (unit == UNIT_TEXT ? widths[c] - width : 0);
    }
}

struct layout {
    char titles[COLUMN_LIMIT][32];
    struct cell header[COLUMN_LIMIT];
    size_t widths[COLUMN_LIMIT];
    size_t count; /* of the columns that are shown */
    size_t name_limit;
};

static void lay_out(struct layout *layout, const struct table *table, size_t name_limit)
{
    *layout = (struct layout){.count = table->column_count, .name_limit = name_limit};
    size_t *widths = layout->widths;
    for (size_t c = 0; c < table->column_count; c++) {
        const struct column *column = &table->columns[c];
        /* Each value carries its own unit. */
        const char *title = strcmp(column->name, "gb_per_s") == 0 ? "rate" : column->name;
        widths[c] = strlen(title) - (column->unit == UNIT_NS ? strlen("_ns") : 0);
        memcpy(layout->titles[c], title, widths[c]);
        layout->header[c] = cell_text(layout->titles[c]);
        for (size_t r = 0; r < table_row_count(table); r++) {
            size_t width = out_cell(NULL, &table_row(table, r)[c], column->unit, name_limit);
            widths[c] = GREATER(widths[c], width);
        }
    }
}

static void render_all(struct out *out, const struct table *table, const struct layout *layout)
{
    struct table shown = {.columns = table->columns, .column_count = layout->count};
    out_style(out, STYLE_BOLD);
    render_row(out, &shown, layout->header, layout->widths, layout->name_limit);
    out_style(out, STYLE_PLAIN);
    out_text(out, "\n");
    for (size_t r = 0; r < table_row_count(table); r++) {
        render_row(out, &shown, table_row(table, r), layout->widths, layout->name_limit);
        out_text(out, "\n");
    }
}

void render_text(struct out *out, const struct table *table, size_t name_limit)
{
    struct layout layout;
    lay_out(&layout, table, name_limit);
    render_all(out, table, &layout);
}

static size_t layout_width(const struct layout *layout)
{
    size_t width = 0;
    for (size_t c = 0; c < layout->count; c++)
        width += layout->widths[c] + (c ? 2 : 0);
    return width;
}

void render_text_within(struct out *out, const struct table *table, size_t width)
{
    enum { LONGEST_NAME = 60, STEP = 4 };
    struct layout layout;
    lay_out(&layout, table, LONGEST_NAME);
    while (layout_width(&layout) > width && layout.name_limit > GREATER(width / 3, 3 * STEP))
        lay_out(&layout, table, layout.name_limit - STEP);
    while (layout_width(&layout) > width && layout.count > 1)
        layout.count--;
    render_all(out, table, &layout);
}

void render_json(struct out *out, const struct table *table)
{
    out_text(out, "[");
    for (size_t r = 0; r < table_row_count(table); r++) {
        const struct cell *cells = table_row(table, r);
        out_text(out, r ? ",\n  {" : "\n  {");
        for (size_t c = 0; c < table->column_count; c++) {
            out_format(out, "%s\"%s\": ", c ? ", " : "", table->columns[c].name);
            if (cells[c].text)
                out_json(out, cells[c].text);
            else if (cells[c].is_known)
                cell_write_number(out, &cells[c], table->columns[c].unit);
            else
                out_text(out, "null");
        }
        out_text(out, "}");
    }
    out_text(out, "\n]");
}

void render_data(struct out *out, const struct table *table, bool as_json)
{
    (as_json ? render_json : table_write_csv)(out, table);
    out_text(out, as_json ? "\n" : "");
}
