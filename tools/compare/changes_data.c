/* A comparison for programs. A table's cells have no sign, so the fields are written here. */
#include "tools/compare/changes.h"

enum { CHANGE = 5, PERCENT, FIELDS = 11 };

static const struct column columns[FIELDS] = {
    {"kind", UNIT_TEXT},       {"name", UNIT_TEXT},   {"metric", UNIT_TEXT},
    {"before", UNIT_COUNT},    {"after", UNIT_COUNT}, {"change", UNIT_COUNT},
    {"percent", UNIT_PERCENT}, {"noise", UNIT_COUNT}, {"verdict", UNIT_TEXT},
    {"presence", UNIT_TEXT},   {"fails", UNIT_COUNT},
};

static void write_change(struct out *out, const struct comparison *comparison,
                         const struct change *change, bool as_json)
{
    static const char *const verdicts[] = {"same", "unknown", "noise", "less", "more"};
    uint64_t before = change->median[SIDE_BEFORE];
    const struct cell cells[FIELDS] = {
        cell_text(kind_words[change->item->kind]),
        cell_text(change->item->name),
        cell_text(metric_words[change->metric]),
        cell_number(before),
        cell_number(change->median[SIDE_AFTER]),
        cell_number(change->size),
        cell_if(before, cell_percent(change->size, before).number),
        cell_if(comparison->knows_noise, change->noise),
        cell_text(verdicts[change->verdict]),
        {.text = change_presence(change)},
        cell_if(comparison->threshold && !comparison->refusal, change->fails),
    };
    for (size_t c = 0; c < FIELDS; c++) {
        if (as_json)
            out_format(out, "%s\"%s\": ", c ? ", " : "{", columns[c].name);
        else
            out_text(out, c ? "," : "");
        if ((c == CHANGE || c == PERCENT) && change->median[SIDE_AFTER] < before)
            out_text(out, "-");
        if (cells[c].text)
            (as_json ? out_json : out_csv)(out, cells[c].text);
        else if (cells[c].is_known)
            cell_write_number(out, &cells[c], columns[c].unit);
        else if (as_json)
            out_text(out, "null");
    }
    out_text(out, as_json ? "}" : "\n");
}

void comparison_write_data(struct out *out, const struct comparison *comparison, bool as_json)
{
    if (as_json)
        out_text(out, "[");
    else
        table_write_csv(out, &(struct table){.columns = columns, .column_count = FIELDS});
    const char *separator = "\n  ";
    VECTOR_EACH (struct change, change, comparison->changes) {
        out_text(out, as_json ? separator : "");
        write_change(out, comparison, change, as_json);
        separator = ",\n  ";
    }
    out_text(out, as_json ? "\n]\n" : "");
}
