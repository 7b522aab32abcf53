/* Warns where runs are not what a comparison takes them for: separate, whole and recorded alike. */
#pragma once

#include "tools/compare/gaps.h"

/* Zeroed has seen no run. */
struct likeness {
    struct vector seen; /* the runs so far */
    const char *first_path;
    struct process first;
    size_t first_count;
    int first_source;
    unsigned told_gaps;
    unsigned told_differences;
};

/* Exits if the side has had this run before. Returns whether its device times, if it has any, can
 * be held against the first run's. */
bool likeness_add(struct likeness *likeness, int side, const char *path,
                  const struct inputs *inputs);
