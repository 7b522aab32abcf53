/* What to fix first, and what it would save. */
#pragma once

#include "dump/table.h"
#include "tools/inputs.h"

/* Its texts are valid UTF-8, and last until exit. */
struct finding {
    const char *rule;
    struct cell saving_ns; /* of wall time; not known for a rule that saves none */
    const char *where;
    const char *evidence;
    const char *advice;
};

/* Appends a struct finding for each, largest saving first. Returns an error in reading. */
int rules_apply(const struct inputs *inputs, struct vector *findings);
