/*
 * Divides a job into parts that can be read one after another, which is many times faster than
 * merging all its ranks. A part is a rank, or with device times a host, whose ranks may share a
 * device. Traces that are no parallel job are one part.
 */
#pragma once

#include "tools/input/inputs.h"

struct rank_parts {
    struct inputs inputs; /* shallow copies, part by part; the caller frees `traces` */
    size_t *places;
    size_t ranks; /* 0 unless there are several */
    bool by_host;
    size_t next;
};

struct rank_part {
    const struct trace *traces;
    const size_t *places; /* each trace's rank, counted from 0; for none, the number of traces */
    size_t count;
    bool is_all;
};

void rank_parts_open(struct rank_parts *parts, const struct inputs *inputs);
bool rank_parts_next(struct rank_parts *parts, struct rank_part *part);
void rank_parts_close(struct rank_parts *parts);
