/*
 * Lets threads read a table without a lock while writers, holding the tables lock, change it.
 *
 * The version is odd during a change. A reader notes it, reads, and checks that it still stands;
 * if not, it reads again under the lock. Storage that a table has outgrown stays mapped, so a late
 * reader finds zeroes rather than a fault.
 */
#pragma once

#include "buffer/base.h"

struct table_guard {
    _Atomic uint64_t version;
};

/* Acquire: sees the last change whole. Pairs with guard_write_end(). */
ALWAYS_INLINE uint64_t guard_read_begin(const struct table_guard *guard)
{
    return atomic_load_explicit(&guard->version, memory_order_acquire) & ~(uint64_t)1;
}

/* Acquire: a read that saw a change also sees the odd version. Pairs with guard_write_begin(). */
ALWAYS_INLINE bool guard_read_end(const struct table_guard *guard, uint64_t version)
{
    atomic_thread_fence(memory_order_acquire);
    return atomic_load_explicit(&guard->version, memory_order_relaxed) == version;
}

/* Under the lock, an odd version means that a fork cut a change short: the table must start anew.
 */
static inline bool guard_is_torn(const struct table_guard *guard)
{
    return atomic_load_explicit(&guard->version, memory_order_relaxed) & 1;
}

static inline void guard_write_begin(struct table_guard *guard)
{
    uint64_t version = atomic_load_explicit(&guard->version, memory_order_relaxed);
    atomic_store_explicit(&guard->version, version | 1, memory_order_relaxed);
    atomic_thread_fence(memory_order_release);
}

static inline void guard_write_end(struct table_guard *guard)
{
    uint64_t version = atomic_load_explicit(&guard->version, memory_order_relaxed);
    atomic_store_explicit(&guard->version, version + 1, memory_order_release);
}
