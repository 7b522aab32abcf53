/* Reads debug information, with libdw's plain interface, which never asks a server for it. */
#pragma once

#include "buffer/pages.h"

/*
 * Appends a struct source for each function at the offset, innermost first, with only `function`,
 * `file` and `line`. `module` is from text_keep().
 */
void lines_find(const char *module, uint64_t offset, struct vector *sources);
