/* report --by finding */
#include "tools/analysis/views.h"
#include "tools/findings/rules.h"

int view_by_finding(const struct inputs *inputs, struct table *table)
{
    static const struct column columns[] = {{"rule", UNIT_TEXT},
                                            {"saving_ns", UNIT_NS},
                                            {"where", UNIT_TEXT},
                                            {"advice", UNIT_TEXT},
                                            {"evidence", UNIT_TEXT}};
    *table = (struct table){.columns = columns, .column_count = COUNT_OF(columns)};
    struct vector findings = {0};
    int error = rules_apply(inputs, &findings);
    VECTOR_EACH (struct finding, finding, findings) {
        const struct cell cells[] = {cell_text(finding->rule), finding->saving_ns,
                                     cell_text(finding->where), cell_text(finding->advice),
                                     cell_text(finding->evidence)};
        error = error ? error : table_add(table, cells);
    }
    vector_free(&findings);
    return error;
}
