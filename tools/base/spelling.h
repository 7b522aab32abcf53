/* Finds what a mistyped name was meant to be. */
#pragma once

#include "dump/base/out.h"

/* Every function that the library has a row for, and then null. The build writes it. */
extern const char *const known_functions[];

#define EDITS_LONGEST 128

/* How many letters must change, whatever their case. `b` has at most EDITS_LONGEST. */
size_t edits_between(const char *a, size_t a_length, const char *b, size_t b_length);

/* Start with only `typed` set. */
struct spelling {
    const char *typed;
    const char *nearest; /* null until a name is near enough */
    size_t distance;
};

/* Of names that are equally near, the first stays. */
void spelling_offer(struct spelling *spelling, const char *name);
void spelling_offer_all(struct spelling *spelling, const char *const *names);

/* Writes "; did you mean 'NAME'?", or else `otherwise`. */
void spelling_suggest(struct out *out, const struct spelling *spelling, const char *otherwise);
