/* Not yet written. */
#include "tools/findings/rules.h"

#include "tools/analysis/views.h"

int rules_apply(const struct inputs *inputs, struct vector *findings)
{
    return 0;
}

int view_by_finding(const struct inputs *inputs, struct table *table)
{
    return 0;
}
