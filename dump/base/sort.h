/* Sorting without qsort(), which allocates. */
#pragma once

#include "buffer/pages.h"

struct pair {
    uint64_t key;
    uint64_t value;
};

int pairs_add(struct vector *pairs, uint64_t key, uint64_t value);

/* Stable, lowest key first, and nearly linear on pairs that are nearly in order. */
void pairs_sort(struct pair *pairs, size_t count, struct pair *scratch);
int pairs_sort_vector(struct vector *pairs);
