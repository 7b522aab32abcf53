/* report --by finding */
#include "tools/findings/rules.h"
#include "tools/views/views.h"

int findings_table(const struct vector *findings, struct table *table)
{
    static const struct column columns[] = {{"rule", UNIT_TEXT},
                                            {"saving_ns", UNIT_NS},
                                            {"where", UNIT_TEXT},
                                            {"advice", UNIT_TEXT},
                                            {"evidence", UNIT_TEXT}};
    *table = (struct table){.columns = columns, .column_count = COUNT_OF(columns)};
    int error = 0;
    VECTOR_EACH (struct finding, finding, *findings) {
        const struct cell cells[] = {cell_text(finding->rule), finding->saving_ns,
                                     cell_text(finding->where), cell_text(finding->advice),
                                     cell_text(finding->evidence)};
        error = error ? error : table_add(table, cells);
    }
    return error;
}

int view_by_finding(const struct inputs *inputs, struct table *table)
{
    struct vector findings = {0};
    int error = rules_apply(inputs, &findings);
    error = error ? error : findings_table(&findings, table);
    vector_free(&findings);
    return error;
}
