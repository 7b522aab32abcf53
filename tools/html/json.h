/* Pieces of JSON that are safe inside a script element. */
#pragma once

#include "dump/base/table.h"

/* How many bytes `out` has been given. */
static inline uint64_t json_position(const struct out *out)
{
    return out->flushed + out->size;
}

/* A string without '<', so it cannot end its element. One over `limit` bytes ends in "...". */
void json_text(struct out *out, const char *text, size_t limit);
void json_name(struct out *out, const char *name);

/* An array, with null for NOT_KNOWN. */
void json_numbers(struct out *out, const uint64_t *numbers, size_t count);

/* An object with a number for each category. */
void json_categories(struct out *out, const uint64_t *numbers);

/*
 * An object with the columns and as many rows as fit in `room` bytes, or one more. If some must
 * go and there is a column named `keep_by`, those that have most in it stay.
 */
void json_table(struct out *out, const struct table *table, const char *keep_by, size_t room);

/* The position of a column, or their count if there is none of that name. */
size_t table_column(const struct table *table, const char *name);
