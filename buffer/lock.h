/*
 * The lock for tables that change when the host creates or releases something: names, handles and
 * address ranges. Looking a handle up does not take it. It is never held across a runtime call.
 */
#pragma once

#include "buffer/base.h"

/* Fails in a signal handler whose own thread holds the lock: waiting would never end. */
bool tables_lock(void);
void tables_unlock(void);

/* In a forked child, where the holder no longer exists. */
void tables_lock_reset(void);

/* Lets another thread run. `attempt` counts the waits so far, from 0. */
void wait_briefly(unsigned attempt);
