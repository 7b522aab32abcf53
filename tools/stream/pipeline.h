/* Takes one part's batches through the stages of the stream, and then through the analyzers. */
#pragma once

#include "tools/stream/analysis.h"

/* There is a task for each wanted analyzer. Returns an error in reading. */
int pipeline_run(const struct analysis *analysis, struct part *part, const struct task *tasks,
                 size_t threads);
