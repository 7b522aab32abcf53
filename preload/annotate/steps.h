/* Counts the process's steps, and records only those that the STEPS option lists. */
#pragma once

#include "buffer/annotation.h"

/* Each needs the trace to have begun. `start` is in ticks, or 0 for now. */
void steps_begin(enum annotation_kind kind, uint64_t start);

/* Begins a step if the STEP_MARK option names this range, mark, operator or model. */
void steps_note_name(const char *name);

/* Executions of models are steps in a program that tells of no others. */
void steps_note_execution(void);

/* In a forked child. */
void steps_forget(void);
