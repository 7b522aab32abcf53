/* How each figure changed from one side to the other, and whether that means anything. */
#pragma once

#include "tools/compare/runs.h"

#define NOISE_UNKNOWN "cannot know which changes are noise; that takes several runs a side"

enum verdict { VERDICT_SAME, VERDICT_UNKNOWN, VERDICT_NOISE, VERDICT_LESS, VERDICT_MORE };

struct change {
    struct item *item;
    enum metric metric;
    uint64_t median[SIDE_COUNT];
    uint64_t size;  /* of the difference */
    uint64_t floor; /* a difference below it is tiny */
    uint64_t noise;
    enum verdict verdict;
    bool fails;
};

struct comparison {
    unsigned metrics;      /* a bit for each that is wanted */
    const char *threshold; /* of the gate as people read it, or null */
    double share;          /* the same as a number */

    size_t runs[SIDE_COUNT];
    bool knows_noise;
    struct vector changes; /* struct change: times, calls, bytes, errors, each largest first */
    size_t failures;
    const char *refusal; /* why the gate can neither pass nor fail, or null */
};

static inline bool change_is_growth(const struct change *change)
{
    return change->median[SIDE_AFTER] > change->median[SIDE_BEFORE];
}

/* Host and device times are ranked and shown together. */
static inline enum metric change_section(const struct change *change)
{
    return change->metric == METRIC_DEVICE ? METRIC_HOST : change->metric;
}

/* Fills in all but the first three members. The runs must outlive the result. */
void comparison_make(struct comparison *comparison, struct runs *runs);

void comparison_write_text(struct out *out, const struct comparison *comparison);
void comparison_write_data(struct out *out, const struct comparison *comparison, bool as_json);

extern const char *const kind_words[];

/* "appeared", "vanished" or null. */
const char *change_presence(const struct change *change);
