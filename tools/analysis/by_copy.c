/* Not yet written. */
#include <errno.h>

#include "tools/analysis/views.h"

int view_by_copy(const struct inputs *inputs, struct table *table)
{
    return -ENOSYS;
}
