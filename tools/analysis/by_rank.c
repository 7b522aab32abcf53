/* Not yet written. */
#include <errno.h>

#include "tools/analysis/ranks.h"
#include "tools/analysis/views.h"

int view_by_rank(const struct inputs *inputs, struct table *table)
{
    return -ENOSYS;
}

size_t ranks_write(struct out *out, const struct inputs *inputs)
{
    return 0;
}
