/* The rows of `report --by step`. */
#pragma once

#include "dump/base/table.h"
#include "tools/stream/steps.h"

void step_table_set_columns(struct table *table, struct step_names names, bool names_traces);

/* Adds all the steps of one process, which has at least one. */
void step_table_add(struct table *table, const struct step *first, const struct step *end);
