/* What to fix first, and what it would save. */
#pragma once

#include "dump/base/table.h"
#include "tools/stream/analysis.h"

/* Its texts are valid UTF-8, and last until exit. */
struct finding {
    const char *rule;
    struct cell saving_ns; /* of wall time */
    const char *where;
    const char *evidence;
    const char *advice;
};

extern const struct analyzer findings_analyzer;

/* Its result: a struct finding for each, largest saving first. */
const struct vector *findings_in(const struct analysis *analysis);
