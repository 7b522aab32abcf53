/* Turns the OUTPUT option into a folder. */
#pragma once

#include "dump/base/out.h"
#include "preload/options/launcher.h"

bool output_pattern_is_valid(const char *pattern);

/* Makes a pattern absolute: `~/` is HOME, and other relative paths are in the working folder. */
int output_pattern_anchor(struct out *anchored, const char *pattern, char *const *environment);

/* The folder for this process. */
void output_pattern_expand(struct out *path, const char *pattern, char *const *environment);

/* A glob that matches the folder of any process. Returns whether there can be several. */
bool output_pattern_glob(struct out *glob, const char *pattern);
