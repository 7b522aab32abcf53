/* The views that these traces have something for. */
#pragma once

#include "tools/base/thread.h"
#include "tools/summary/evidence.h"
#include "tools/views/views.h"

/* A view that reads the calls for itself. */
struct view_pass {
    struct tables *tables;
    int view;
    struct beside beside;
};

struct tables {
    const struct inputs *inputs;
    bool is_wanted[VIEW_COUNT];
    struct table each[VIEW_COUNT];
    struct view_pass passes[VIEW_COUNT];
};

/* The passes run on threads of their own until tables_finish(), which must follow. */
void tables_start(struct tables *tables, const struct inputs *inputs);

/* Makes the tables that need no pass. */
void tables_take(struct tables *tables, const struct evidence *evidence);

/* Returns an error in reading. */
int tables_finish(struct tables *tables, bool saw_model);

/* The last members of the page's object, which end near `limit`. */
void tables_write(struct out *out, struct tables *tables, uint64_t limit);

void tables_free(struct tables *tables);
