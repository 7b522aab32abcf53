/* What each run on both sides of a comparison measured, by name. */
#pragma once

#include "tools/base/containers.h"
#include "tools/cli/window_flags.h"
#include "tools/compare/metric.h"

enum side { SIDE_BEFORE, SIDE_AFTER, SIDE_COUNT };
enum item_kind { KIND_STEP, KIND_RUN, KIND_RANGE, KIND_KERNEL, KIND_FUNCTION };

/* The mean step or the whole run, or a range, kernel or function of it. */
struct item {
    const char *name;
    enum item_kind kind;
    bool is_on[SIDE_COUNT];
    const char *demangled; /* or null. Older traces have only the symbol, so that is the key. */
    bool lacks_time;       /* in some run it was a getter that was only counted */
    uint64_t values[];     /* by metric, then by run; 0 in a run that lacks it */
};

static inline const char *item_name(const struct item *item)
{
    return item->demangled ? item->demangled : item->name;
}

struct runs {
    size_t count[SIDE_COUNT];
    size_t read;
    unsigned gaps;        /* of any run */
    unsigned common_gaps; /* of every run */
    uint64_t *wholes;     /* as an item's values: what tiny is measured against */
    struct run_steps {
        uint64_t count;    /* in the first run */
        uint32_t launches; /* in each of them, if they were found and not marked */
    } steps;
    size_t runs_with_steps;
    const char *step_doubt; /* why their times per step cannot be compared, or null */
    struct set names;
    struct set items;
};

static inline uint64_t *runs_values(const struct runs *runs, uint64_t *values, enum metric metric,
                                    enum side side)
{
    size_t before = runs->count[SIDE_BEFORE];
    return values + metric * (before + runs->count[SIDE_AFTER]) + (side == SIDE_AFTER ? before : 0);
}

/* Reads one run at a time, and warns of what makes them unlike. Each list holds char *. */
void runs_read(struct runs *runs, const struct vector paths[SIDE_COUNT], bool merges_all,
               const struct window_flags *window);
void runs_free(struct runs *runs);

/* Whether every run was recorded so that it has this figure. */
bool runs_can_compare(const struct runs *runs, enum item_kind kind, enum metric metric);
