/* The members of struct annotator, for direct calls. See hooks/annotator.h. */
#pragma once

#include "hooks/annotator.h"

extern HIDDEN const struct annotator annotator;

label annotation_label(const char *text);
int annotation_push(label name, label domain);
int annotation_pop(label domain);

/* annotation_push(annotation_label(text), domain), in one call. */
int annotation_push_text(const char *text, label domain);

/* Adds a record that is already over. `work` has the words of buffer/annotation.h. */
void annotation_add(enum annotation_kind kind, uint64_t start, uint64_t end, struct work work);

/* The model that this thread is inside, as the id of a string or 0, and whether it is loading. */
struct model_scope {
    uint32_t model;
    bool is_load;
};

extern HIDDEN THREAD_LOCAL struct model_scope thread_model;

/* For the files that make up the annotator. */
int scope_open(enum annotation_kind kind, uintptr_t tag, struct work work);
int scope_close(uintptr_t tag);

/* Begins the trace, and with that the clock and the switches. False at level off, or without
 * memory. */
bool annotation_is_ready(void);

/* Whether the level is known to be off. It begins nothing. */
bool annotation_is_off(void);
