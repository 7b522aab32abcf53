/* report --by finding */
#include "tools/findings/rules.h"
#include "tools/views/views.h"

static int make_table(const struct view_request *request, struct table *table)
{
    static const struct column columns[] = {{"rule", UNIT_TEXT},     {"saving_ns", UNIT_NS},
                                            {"where", UNIT_TEXT},    {"advice", UNIT_TEXT},
                                            {"evidence", UNIT_TEXT}, {"least_saving_ns", UNIT_NS}};
    *table = (struct table){.columns = columns, .column_count = COUNT_OF(columns)};
    int error = 0;
    const struct vector *findings = findings_in(request->analysis);
    VECTOR_EACH (struct finding, finding, *findings) {
        const struct cell cells[] = {
            cell_text(finding->rule),     cell_number(finding->saving_ns),
            cell_text(finding->where),    cell_text(finding->advice),
            cell_text(finding->evidence), cell_number(finding->least_saving_ns)};
        error = error ? error : table_add(table, cells);
    }
    return error;
}

const struct view view_finding = {"finding", NULL, &findings_analyzer, make_table, .page_order = 0};
