/* Gives annotations, steps and pauses their slices. */
#pragma once

#include "tools/export/timeline.h"
#include "tools/stream/steps.h"

/* These fill in all but the times. Returns false for an annotation that has no slice. */
bool slice_describe_annotation(struct slice *slice, const struct annotation *annotation);
void slice_describe_step(struct slice *slice, const struct step *step);
void slice_describe_pause(struct slice *slice, bool is_partial);
