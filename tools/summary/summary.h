/* The one screen that says where a run's time went. */
#pragma once

#include "tools/summary/evidence.h"

/* What the caller knows beyond the traces. */
struct subject {
    const char *path;            /* to name in the next commands */
    const char *command;         /* null to go by the traces */
    const struct ending *ending; /* the same */
    uint64_t start_unix_ns;
    uint64_t wall_ns;    /* of the command, or 0 */
    bool is_from_totals; /* there is no time to read the calls */
};

int summary_write(struct out *out, const struct inputs *inputs, const struct subject *subject);
void summary_write_evidence(struct out *out, const struct evidence *evidence,
                            const struct subject *subject);
