/* The tables behind `report --by`. */
#pragma once

#include "dump/base/table.h"
#include "tools/input/inputs.h"
#include "tools/stream/steps.h"

enum {
    VIEW_FUNCTION,
    VIEW_THREAD,
    VIEW_KERNEL,
    VIEW_COPY,
    VIEW_DEVICE,
    VIEW_CALLER,
    VIEW_RANK,
    VIEW_FINDING,
    VIEW_RANGE,
    VIEW_STEP,
    VIEW_MODEL,
    VIEW_COUNT
};

extern const char *const view_words[VIEW_COUNT + 1];

/* The table's texts point into the traces. */
extern int (*const view_builders[VIEW_COUNT])(const struct inputs *inputs, struct table *table);

int view_by_thread(const struct inputs *inputs, struct table *table);
int view_by_rank(const struct inputs *inputs, struct table *table);
int view_by_finding(const struct inputs *inputs, struct table *table);
int view_by_caller(const struct inputs *inputs, struct table *table);
int view_by_range(const struct inputs *inputs, struct table *table);
int view_by_step(const struct inputs *inputs, struct table *table);
int view_by_model(const struct inputs *inputs, struct table *table);

/* The views that need no more than an activity. Their tables outlast it. */
struct activity;
typedef int activity_table(const struct activity *activity, struct table *table);
activity_table kernel_table, copy_table, device_table;

/* What view_by_step() looks for. */
extern struct step_names view_step_names;

/* For a view that is made from rows: exits if there are none, and says what else is missing. */
void view_check_device_rows(const struct inputs *inputs, const char *view);
void view_check_annotation_rows(const struct inputs *inputs, const char *view);
