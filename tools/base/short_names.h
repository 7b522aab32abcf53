/* The symbols of one table, shortened so that no two look alike. */
#pragma once

#include "dump/base/table.h"
#include "tools/base/containers.h"

/* Of each cell_symbol(), in up to `limit` characters. Free them with short_names_free(). */
struct set short_names_of(const struct table *table, size_t limit);
void short_names_free(struct set *names);

/* Any cell's text for people. */
const char *short_name_in(struct set *names, const struct cell *cell);
