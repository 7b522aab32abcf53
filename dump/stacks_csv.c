/* Not yet written. */
#include <errno.h>

#include "dump/results.h"

int stacks_write_csv(struct out *out, const struct selection *selection)
{
    return -ENOSYS;
}
