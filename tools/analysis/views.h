/* The tables behind `report --by`. */
#pragma once

#include "dump/table.h"
#include "tools/inputs.h"

enum { VIEW_FUNCTION, VIEW_THREAD, VIEW_KERNEL, VIEW_COPY, VIEW_CALLER, VIEW_COUNT };

extern const char *const view_words[VIEW_COUNT + 1];

/* The table's texts point into the traces. */
extern int (*const view_builders[VIEW_COUNT])(const struct inputs *inputs, struct table *table);

int view_by_thread(const struct inputs *inputs, struct table *table);
int view_by_kernel(const struct inputs *inputs, struct table *table);
int view_by_copy(const struct inputs *inputs, struct table *table);
int view_by_caller(const struct inputs *inputs, struct table *table);
