/* The flags by which several commands choose a part of a run. */
#pragma once

#include "tools/cli/command.h"

struct window_flags {
    /* As typed, or null. */
    const char *from;
    const char *to;
    const char *steps;
    const char *step_mark;

    uint64_t from_ns;
    uint64_t to_ns;      /* or UINT64_MAX */
    uint64_t first_step; /* or 0 */
    uint64_t last_step;  /* UINT64_MAX for all that follow */
};

/* Rows for a command's table of flags. */
/* clang-format off */
#define WINDOW_FLAGS(window)                                                                       \
    {"from", 0, "TIME", "Leaves out what came before, as in 1.5s or 200ms since the start.",       \
     &(window).from},                                                                              \
    {"to", 0, "TIME", "Leaves out what began later.", &(window).to},                               \
    {"steps", 0, "FIRST-LAST", "Takes only these steps, as in 10-20, 10- or 7.", &(window).steps}, \
    {"step-mark", 0, "NAME", "Each start of this range, kernel or function begins a step.",        \
     &(window).step_mark}
/* clang-format on */

/* Fills in the numbers. Exits if a flag is bad. */
void window_flags_parse(struct window_flags *window);
