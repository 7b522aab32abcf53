/* How long each device was busy, with work that overlaps counted once, also across processes. */
#pragma once

#include "dump/read/devices.h"
#include "dump/read/timed_rows.h"
#include "tools/input/recorded.h"

/* Its times are on the clock of recorded.h. */
struct device_use {
    const struct recorded *recorded;
    struct device device;
    const char *host;
    uint64_t operations;
    uint64_t first_ns;
    uint64_t last_ns;
    uint64_t busy_ns;
    struct vector spans; /* struct pair: {start, end} of those that later ones may yet overlap */
    size_t kept;         /* of them, after the last merge */
};

/* What one process has asked of one device so far. */
struct device_queue {
    char api[DEVICE_API_SIZE];
    uint64_t ordinal;
    struct device_use *use;
    uint64_t end_ns;     /* when all of it is done */
    const void *longest; /* the group of the longest work since the device last caught up */
    uint64_t longest_ns;
    struct device_queue *next;
};

#define RECENT_QUEUE_BITS 10

struct devices_busy {
    const struct trace *traces;
    size_t trace_count;
    struct recorded recorded;
    struct device_queue **queues; /* a list for each trace */
    struct recent_queue {
        uint64_t key;
        struct device_queue *queue;
    } recent[1 << RECENT_QUEUE_BITS];
    struct vector uses; /* struct pair: {for sorting, struct device_use *} */
};

void busy_init(struct devices_busy *busy, const struct inputs *inputs);

/* Null for a call without a device. */
struct device_queue *busy_queue_of(struct devices_busy *busy, const struct row *row);

/* Rows must come in their order. */
void busy_add(struct device_queue *queue, const struct timed_row *timed, const void *group);

/* Completes `busy_ns`, and sorts the devices by it, busiest first. */
void busy_finish(struct devices_busy *busy);
void busy_free(struct devices_busy *busy);
