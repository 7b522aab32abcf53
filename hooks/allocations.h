/*
 * The address ranges that runtimes have handed out, which tell the direction of a copy between
 * two pointers. Any thread may call these at any time; lookups take no lock (see table_guard.h).
 */
#pragma once

#include "buffer/call.h"

/* Replaces any range that it overlaps: that one must have been freed unseen. */
void allocations_add(uint64_t address, uint64_t size, bool on_device);

/* Returns the size of the range that began at `address`, or 0. */
uint64_t allocations_remove(uint64_t address);

/* The size of the range that holds `address`, or 0. */
uint64_t allocations_size(uint64_t address);

/* Stands for an end of a copy that has no address, such as a symbol or an array. */
#define ON_DEVICE UINT64_MAX

/* An address in no range is the host's. */
enum direction allocations_direction(uint64_t destination, uint64_t source);

/* A runtime has handed out device memory and did not tell how much. */
void allocations_note_unmeasured(void);

/*
 * Whether this copy is between the device and host memory that no runtime has pinned, registered or
 * managed. False where that is not known. `is_told` says that the caller gave the direction.
 */
bool allocations_is_pageable(enum direction direction, bool is_told, uint64_t destination,
                             uint64_t source);
