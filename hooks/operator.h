/*
 * Builds an operator's description: its type, then a line for each tensor with role, data type,
 * format and shape between tabs. If some tensors do not fit, a last line "+N" counts them.
 */
#pragma once

#include "buffer/names.h"

struct operator_text {
    size_t length;
    size_t left_out;
    char text[NAME_MAX_LENGTH + 1];
};

/* Any text may be null. */
void operator_text_begin(struct operator_text *text, const char *type);

/* A size that is not known is -1; without `shape`, none is known. A scalar has rank 0. */
void operator_text_add(struct operator_text *text, bool is_output, const char *dtype,
                       const char *format, const int64_t *shape, size_t rank);

/* The description, for the annotator's label_of(). It lies in `text`. */
const char *operator_text_finish(struct operator_text *text);
