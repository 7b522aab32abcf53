/* Not yet written. */
#include <errno.h>

#include "tools/export/formats.h"

int perfetto_write(struct out *out, const struct selection *selection)
{
    return -ENOSYS;
}
