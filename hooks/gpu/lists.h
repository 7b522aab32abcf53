/* Calls that take a list. It is read afterwards, when success has shown that it is whole. */
#pragma once

#include "hooks/hook.h"

/* What the copies of one call add up to. */
struct list_sum {
    uint64_t bytes;
    uint32_t directions; /* a bit for each */
    bool lacks_bytes;
    bool is_pageable; /* any of them */
};

static inline void sum_add(struct list_sum *sum, enum direction direction, uint64_t bytes)
{
    sum->bytes += bytes;
    sum->directions |= 1U << direction;
}

/* Copies that go several ways have no direction. */
void sum_describe(struct call *call, const struct function *function, struct list_sum sum);

/* after; it takes destinations, sources, sizes and count; at: 1 if capacities come second */
DECODER(gpu_copy_list);

DECODER(gpu_sum_sizes); /* after; at: the sizes, their number */
