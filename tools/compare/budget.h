/* One SELECTOR.METRIC[@RANGE]=LIMIT of `acceltap check`, and what became of it. */
#pragma once

#include "preload/options/glob.h"
#include "tools/compare/metric.h"
#include "tools/input/inputs.h"

struct budget {
    char *name; /* as it was typed, up to the limit */
    char *selector;
    int category; /* or -1 if the selector is a glob */
    bool is_wall; /* the run's own time, and no call's */
    bool is_peak; /* the memory of the fullest device at its peak */
    enum metric metric;
    const char *range; /* or null */
    uint64_t limit;

    bool copies_only;       /* a glob's bytes, when it matches copies among others */
    bool takes_inner_spans; /* the device times of the calls nested in the selected ones */
    bool needs_rows;
    bool was_called;
    bool should_have_spans;
    bool has_spans;
    bool has_range; /* the traces have it */
    uint64_t measured;
    uint64_t elsewhere;      /* the same of other threads' calls while the range was open */
    uint64_t work;           /* the kernels, copies and fills in the range, */
    uint64_t work_elsewhere; /* and those of the other threads */
    char *problem;           /* why it can neither pass nor fail, or null */
};

/* Exits if the text is bad. */
void budget_parse(struct budget *budget, const char *text);
void budget_free(struct budget *budget);

/* Takes the text as its problem, unless it is empty. */
void budget_refuse(struct budget *budget, struct out *problem);

bool budget_selects(const struct budget *budget, const char *function, const char *symbol,
                    enum category category);

/* Whether a selected call inside another one adds nothing. A glob counts as totals.csv does. */
static inline bool budget_counts_once(const struct budget *budget)
{
    return budget->category >= 0 ||
           (budget->metric != METRIC_CALLS && budget->metric != METRIC_ERRORS);
}

/* Sets `measured`, or `problem`. `accepts_part` lets a budget be about what was recorded only. */
int budgets_judge(struct budget *budgets, size_t count, const struct inputs *inputs,
                  bool accepts_part);

/* The part of that for those that need rows and have no problem yet, all in one pass. */
int budgets_sweep(struct budget *budgets, size_t count, const struct inputs *inputs);
