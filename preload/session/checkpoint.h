/* Guards against the loss of live files that are not in the trace's folder. */
#pragma once

#include "buffer/base.h"

/*
 * Copies all threads' rings into the trace's folder, if that is needed and due. Returns the tick
 * at which to call it again. Call it on the slow path, without the session's lock.
 */
uint64_t checkpoint_keep(void);
