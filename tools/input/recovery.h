/* Finishes a trace whose process could not: first its end and totals, then the other files. */
#pragma once

#include "tools/input/inputs.h"

enum recovery {
    RECOVERY_SEAL_DUE,
    RECOVERY_FILES_DUE,
    RECOVERY_DONE,
    RECOVERY_NOT_NEEDED,
    RECOVERY_STILL_RUNNING,
    RECOVERY_FAILED, /* and the cause has been said */
};

/* Whether we could tell from here if its process still runs, and get at its live files. */
bool recovery_can_reach(const struct trace *peeked);

/*
 * The quick part, whatever the trace's length. `peeked` comes from trace_peek(). `ending` is what
 * the caller knows of the process's death.
 */
enum recovery recovery_seal(const struct trace *peeked, const struct ending *ending);

/* The rest, for `acceltap run`. The files are still due if the deadline has cut them short. */
enum recovery recovery_write(const struct trace *peeked, uint64_t deadline_ns, bool is_quiet);

/*
 * Both parts, and any file that was skipped before, for each trace, with a line of output for each.
 * Returns the exit status.
 */
int recovery_finish_all(const struct inputs *inputs, bool forces_csv);
