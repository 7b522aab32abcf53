/* Finishes a trace whose process could not. */
#pragma once

#include "dump/trace.h"

enum recovery {
    RECOVERY_DONE,
    RECOVERY_NOT_NEEDED,
    RECOVERY_STILL_RUNNING,
    RECOVERY_FAILED, /* and the cause has been said */
};

/*
 * `peeked` comes from trace_peek(). `ending` is what the caller knows of the process's death.
 * With `insist`, a calls.csv that was skipped for want of room is tried again.
 */
enum recovery trace_recover(const struct trace *peeked, const struct ending *ending, bool insist);
