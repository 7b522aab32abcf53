/* Not yet written. */
#include <errno.h>

#include "tools/export/formats.h"

int chrome_write(struct out *out, const struct selection *selection)
{
    return -ENOSYS;
}
