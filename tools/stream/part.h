/* Traces that are read together, and what the stream has numbered in them. */
#pragma once

#include "dump/read/devices.h"
#include "tools/input/inputs.h"
#include "tools/stream/operation.h"

/* A kernel; or a copy, fill or allocation by function and direction. */
struct work_name {
    const char *name;
    enum category category;
    enum direction direction;
    uint32_t number;
};

/* One device, however many processes use it. */
struct host_device {
    const char *host;
    struct device device;
};

bool host_device_is_same(const struct host_device *one, const struct host_device *other);

struct part {
    struct trace_set traces;
    struct traced_process *processes;
    size_t rank_count;
    uint64_t rows;

    /* These grow during the pass, so an analyzer may read them only when it merges. */
    struct set threads;    /* each begins with a struct host_thread */
    struct set work_names; /* struct work_name */
    struct vector devices; /* struct host_device */
};

static inline const struct work_name *part_work_name(const struct part *part, uint32_t number)
{
    return VECTOR_ITEMS(part->work_names.items, struct work_name *)[number - 1];
}

/* Which traces bear on one another. */
enum grouping {
    GROUP_NONE,
    /* Those of a rank, and of ranks that share a device. All, if they are no parallel job. */
    GROUP_RANKS,
    GROUP_ALL,
};

/* Gives a struct part for each, in the order of their first traces. Only `traces` and `rows` are
 * set. */
struct vector parts_divide(const struct inputs *inputs, enum grouping grouping);
void parts_free(struct vector *parts);

void part_open(struct part *part, bool is_of_job);
void part_close(struct part *part);
