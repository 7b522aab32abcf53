/* Waits by yielding and sleeping, since the locks are held briefly. */
#include "buffer/lock.h"

#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static struct lock tables;
static THREAD_LOCAL char identity;

/* Waits for as long as `steps` attempts take. */
static void wait_steps(unsigned attempt, unsigned steps)
{
    int saved = errno;
    /* Sleeping helps where yielding cannot: when the holder has a lower priority. */
    if (attempt < 16)
        sched_yield();
    else /* Not nanosleep(), which is a cancellation point. The timer's slack adds 50 us. */
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 100000L * steps - 50000}, NULL);
    errno = saved;
}

void wait_briefly(unsigned attempt)
{
    wait_steps(attempt, 1);
}

bool lock_try(struct lock *lock, uint32_t patience)
{
    for (unsigned attempt = 0, steps;; attempt += steps) {
        uintptr_t found = 0;
        /* Acquire: sees the last holder's changes. Pairs with lock_give(). */
        if (atomic_compare_exchange_strong_explicit(&lock->holder, &found, (uintptr_t)&identity,
                                                    memory_order_acquire, memory_order_relaxed))
            return true;
        if (found == (uintptr_t)&identity || (attempt >= patience && patience != LOCK_FOREVER))
            return false;
        /* Hundreds of threads that woke every 0.1 ms would keep the holder from running. */
        steps = attempt < 16 ? 1 : LESSER(attempt / 4 - 3, 64);
        wait_steps(attempt, steps);
    }
}

bool tables_lock(void)
{
    return lock_take(&tables);
}

void tables_unlock(void)
{
    lock_give(&tables);
}

void tables_lock_reset(void)
{
    if (atomic_load(&tables.holder) != (uintptr_t)&identity)
        lock_give(&tables);
}
