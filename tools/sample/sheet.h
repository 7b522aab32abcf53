/* Writes one trace's samples.csv, and keeps it small. */
#pragma once

#include "tools/sample/samples.h"

/* Start with the first three members, and with `fd` at -1. */
struct sheet {
    struct folder folder;
    uint64_t max_size; /* the trace's, or 0 */
    enum keep keep;
    int fd;
    uint64_t size;
};

void sheet_row(struct out *rows, const struct sample *sample);

/* Appends all of the rows or none. The first ones make the file, or continue it. */
int sheet_append(struct sheet *sheet, const struct out *rows);

/* The least time between two sets of rows: at first 0, then more as the file grows. */
uint64_t sheet_spacing_ns(const struct sheet *sheet, uint64_t interval_ns);

void sheet_close(struct sheet *sheet);
