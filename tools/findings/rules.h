/* What to fix first, and what it would save. */
#pragma once

#include "dump/base/table.h"
#include "tools/base/thread.h"
#include "tools/input/inputs.h"

/* Its texts are valid UTF-8, and last until exit. */
struct finding {
    const char *rule;
    struct cell saving_ns; /* of wall time */
    const char *where;
    const char *evidence;
    const char *advice;
};

/* Appends a struct finding for each, largest saving first. Returns an error in reading. */
int rules_apply(const struct inputs *inputs, struct vector *findings);

/* The table of `--by finding`. */
int findings_table(const struct vector *findings, struct table *table);

struct rules_job {
    const struct inputs *inputs;
    struct vector *findings;
    struct beside beside;
};

/* The same beside a pass of the caller's own, which must leave tools/symbols/ alone meanwhile. */
void rules_start(struct rules_job *job, const struct inputs *inputs, struct vector *findings);
int rules_finish(struct rules_job *job);
