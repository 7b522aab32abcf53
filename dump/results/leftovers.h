/*
 * Clears up the live files that this user's killed processes have left in /dev/shm.
 *
 * A folder that is not at its path may have been deleted or only moved, and nothing tells which.
 * So leftovers are first packed where they are, which loses nothing. Later they are moved into
 * their trace, or given up if it has been missing for a month.
 */
#pragma once

#include <sys/types.h>

#include "buffer/base.h"

/*
 * Stops after about `budget_ns`, and returns whether it got through them all. Outside /dev/shm it
 * looks only for traces that were on `device`, since any other file system might hang.
 */
bool leftovers_sweep(dev_t device, uint64_t budget_ns);
