/* The native frames' names and lines, kept in a trace's folder so that they outlive the program. */
#pragma once

#include "dump/results/results.h"
#include "tools/input/inputs.h"
#include "tools/symbols/sources.h"

/* Each takes a trace from trace_peek(), and does nothing below the level of stacks. */
void stored_lines_write(const struct trace *peeked);

/* Writes stacks.csv again, if it is there, with the lines that only the command can find. */
void stored_lines_complete_csv(const struct trace *peeked);

/* Both, for each trace. */
void stored_lines_keep(const struct inputs *inputs);

/* Hands each stored frame to `keep`: its module's text, and struct source for each function. */
void stored_lines_read(const struct trace *trace,
                       void (*keep)(const char *module, uint64_t offset, struct vector *sources));

/* For a selection whose stacks are to have the lines of native frames. */
frame_locator locate_frame;
