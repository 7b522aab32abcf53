/* Locks that a signal handler may try. Zeroed is free. */
#pragma once

#include "buffer/base.h"

/* It knows its holder from the very store that takes it, which a mutex does not. */
struct lock {
    _Atomic uintptr_t holder;
};

#define LOCK_FOREVER UINT32_MAX

/*
 * Waits up to `patience` times, which are about 0.1 ms each. It fails at once if this thread holds
 * the lock, as when a signal handler or a callback has interrupted it: waiting would never end.
 */
bool lock_try(struct lock *lock, uint32_t patience);

static inline bool lock_take(struct lock *lock)
{
    return lock_try(lock, LOCK_FOREVER);
}

static inline void lock_give(struct lock *lock)
{
    atomic_store_explicit(&lock->holder, 0, memory_order_release);
}

/*
 * The lock for tables that change when the host creates or releases something: names, handles and
 * address ranges. Looking a handle up does not take it. It is never held across a runtime call.
 */
bool tables_lock(void);
void tables_unlock(void);

/* In a forked child, where the holder no longer exists. */
void tables_lock_reset(void);

/* Lets another thread run. `attempt` counts the waits so far, from 0. */
void wait_briefly(unsigned attempt);
