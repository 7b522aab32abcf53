/* An instant of the real run, with how much earlier it comes in each scenario. */
#pragma once

#include "buffer/base.h"

#define SCENARIO_LIMIT 28

/*
 * Without device times, a device may have had little to do or much. A scenario has a column for
 * each of these extremes.
 */
enum extreme { LITTLE_WORK, MUCH_WORK, EXTREMES };

/*
 * The first scenario changes nothing, and so checks the replay itself. The baseline leaves out what
 * acceltap spent on device times. Those that follow do so too, and are compared with it.
 */
enum { UNCHANGED = 0, BASELINE = EXTREMES, FIRST_FREE_COLUMN = 2 * EXTREMES };
#define COLUMN_LIMIT (FIRST_FREE_COLUMN + EXTREMES * SCENARIO_LIMIT)

/* Only the first `width` gains are in use. */
struct moment {
    double ns;
    double gains[COLUMN_LIMIT];
};

/* In pairs, so that the compiler takes two columns in one instruction. */
#define COLUMNS_EACH(column, width)                                                                \
    for (size_t pair_ = 0; pair_ < (width); pair_ += EXTREMES)                                     \
        for (size_t extreme = 0, column = pair_; extreme < EXTREMES; extreme++, column++)

ALWAYS_INLINE void moment_copy(struct moment *restrict to, const struct moment *restrict from,
                               size_t width)
{
    to->ns = from->ns;
    COLUMNS_EACH (column, width)
        to->gains[column] = from->gains[column];
}

/* Makes `moment` the later of itself and `other` in every scenario, with `other` at `other_ns`. */
ALWAYS_INLINE void moment_join(struct moment *restrict moment, const struct moment *restrict other,
                               double other_ns, size_t width)
{
    double ns = GREATER(moment->ns, other_ns);
    double own_slack = ns - moment->ns;
    double other_slack = ns - other_ns;
    moment->ns = ns;
    COLUMNS_EACH (column, width) {
        double own = moment->gains[column] + own_slack;
        double others = other->gains[column] + other_slack;
        moment->gains[column] = LESSER(own, others);
    }
}

ALWAYS_INLINE void gains_add(double *gains, size_t first_column, double ns)
{
    gains[first_column + LITTLE_WORK] += ns;
    gains[first_column + MUCH_WORK] += ns;
}

/* For all but the unchanged run. */
ALWAYS_INLINE void gains_add_own(double *gains, size_t width, double ns)
{
    for (size_t column = BASELINE; column < width; column += EXTREMES)
        gains_add(gains, column, ns);
}

static inline void gains_take_baseline(double *gains, size_t first_column)
{
    gains[first_column + LITTLE_WORK] = gains[BASELINE + LITTLE_WORK];
    gains[first_column + MUCH_WORK] = gains[BASELINE + MUCH_WORK];
}
