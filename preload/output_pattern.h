/* Turns the OUTPUT option into a folder. */
#pragma once

#include "dump/out.h"

bool output_pattern_is_valid(const char *pattern);

/* Makes a pattern absolute: `~/` is HOME, and anything else relative is in the working directory.
 */
int output_pattern_anchor(struct out *anchored, const char *pattern, char *const *environment);

/* The folder for this process. */
void output_pattern_expand(struct out *path, const char *pattern, char *const *environment);

/* A glob that matches the folder of any process. Returns whether there can be several. */
bool output_pattern_glob(struct out *glob, const char *pattern);

/* The rank that a parallel launcher gave this process, or UINT64_MAX. */
uint64_t launcher_rank(char *const *environment);
