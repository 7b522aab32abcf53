/* Numbers as people read them. The result lasts to the end of the statement that asks for it. */
#pragma once

#include "dump/base/table.h"

struct readable {
    char text[32];
};

struct readable readable_count(uint64_t count);                /* 1,234,567 */
struct readable readable_time(uint64_t ns);                    /* 1.23 ms */
struct readable readable_bytes(uint64_t bytes);                /* 1.18 MiB */
struct readable readable_share(uint64_t part, uint64_t whole); /* 12.3% */

/* A known number. */
struct readable readable_cell(const struct cell *cell, enum unit unit);

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
