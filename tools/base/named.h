/* The rows of a view, as the items of a set. */
#pragma once

#include "tools/base/set.h"

/*
 * The item with this name and tag. A missing one is added: `size` bytes, which begin with `name`
 * and are otherwise zero. There may be millions, so the name is not copied.
 */
void *named_at(struct set *set, const char *name, uint64_t tag, size_t size);

/* By the uint64_t at this offset in each item. Equals keep their order. */
void sort_largest_first(struct set *set, size_t offset);
