/* Not yet written. */
#include "tools/html/page.h"

#include <errno.h>

int html_write(struct out *out, const struct inputs *inputs, const struct subject *subject)
{
    return -ENOSYS;
}
