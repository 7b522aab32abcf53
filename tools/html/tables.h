/* The views that these traces have something for. */
#pragma once

#include "tools/analysis/beside.h"
#include "tools/analysis/evidence.h"
#include "tools/analysis/views.h"

struct tables {
    const struct evidence *evidence;
    bool is_wanted[VIEW_COUNT];
    struct table each[VIEW_COUNT];
    struct beside beside;
};

/* Some are built on another thread meanwhile. Call both of the others in any case. */
void tables_start(struct tables *tables, const struct evidence *evidence);

/* Returns an error in reading. */
int tables_finish(struct tables *tables, bool saw_model);

/* The last members of the page's object, which end near `limit`. Frees the tables. */
void tables_write(struct out *out, struct tables *tables, uint64_t limit);
