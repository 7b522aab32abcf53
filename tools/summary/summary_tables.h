/* The summary's lines on devices, functions, kernels and copies. */
#pragma once

#include "tools/summary/evidence.h"

#define SUMMARY_NAME_WIDTH 44

extern const char *const summary_labels[CATEGORY_COUNT];

/* Returns the number of lines written. */
size_t summary_write_devices(struct out *out, const struct evidence *evidence);

size_t summary_tables_least_lines(const struct evidence *evidence);

/* Fills `lines` lines, or as few more as it can. */
void summary_write_tables(struct out *out, const struct evidence *evidence, size_t lines);
