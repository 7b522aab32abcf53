/* Remembers something for each distinct trace, stack and function among rows. */
#pragma once

#include "dump/read/rows.h"
#include "tools/symbols/sources.h"

struct origin {
    struct origin *next;
    uint64_t function;
    void *memo;
};

struct origins {
    const struct trace *traces;
    size_t count;
    struct origins_of_trace {
        struct sources sources;
        struct origin **by_stack;
    } * each;
};

/* Warns of traces that have no stacks. */
void origins_init(struct origins *origins, const struct trace *traces, size_t count);
void origins_free(struct origins *origins);

/* The place for the row's memo, which is null at first. */
void **origins_memo(struct origins *origins, const struct row *row);

static inline struct sources *origins_sources(struct origins *origins, const struct row *row)
{
    return &origins->each[row->trace - origins->traces].sources;
}
