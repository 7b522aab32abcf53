/* A comparison for programs. */
#include "tools/base/messages.h"
#include "tools/base/render.h"
#include "tools/compare/changes.h"

static const struct column columns[] = {
    {"kind", UNIT_TEXT},       {"name", UNIT_TEXT},   {"metric", UNIT_TEXT},
    {"before", UNIT_COUNT},    {"after", UNIT_COUNT}, {"change", UNIT_COUNT},
    {"percent", UNIT_PERCENT}, {"noise", UNIT_COUNT}, {"verdict", UNIT_TEXT},
    {"presence", UNIT_TEXT},   {"fails", UNIT_COUNT},
};

static void add_change(struct table *table, const struct comparison *comparison,
                       const struct change *change)
{
    static const char *const verdicts[] = {"same", "unknown", "noise", "less", "more"};
    uint64_t before = change->median[SIDE_BEFORE];
    bool has_shrunk = change->median[SIDE_AFTER] < before;
    const struct cell cells[COUNT_OF(columns)] = {
        cell_text(kind_words[change->item->kind]),
        cell_text(item_name(change->item)),
        cell_text(metric_words[change->metric]),
        cell_number(before),
        cell_number(change->median[SIDE_AFTER]),
        {.is_known = true, .is_negative = has_shrunk, .number = change->size},
        {.is_known = before > 0,
         .is_negative = has_shrunk,
         .number = cell_percent(change->size, before).number},
        cell_if(comparison->knows_noise, change->noise),
        cell_text(verdicts[change->verdict]),
        {.text = change_presence(change)},
        cell_if(comparison->threshold && !comparison->refusal, change->fails),
    };
    must(table_add(table, cells));
}

void comparison_write_data(struct out *out, const struct comparison *comparison, bool as_json)
{
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    VECTOR_EACH (struct change, change, comparison->changes)
        add_change(&table, comparison, change);
    render_data(out, &table, as_json);
    vector_free(&table.cells);
}
