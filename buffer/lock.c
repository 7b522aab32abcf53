/* A lock that knows its holder from the very store that takes it, which a mutex does not. */
#include "buffer/lock.h"

#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static _Atomic uintptr_t holder;
static THREAD_LOCAL char identity;

void wait_briefly(unsigned attempt)
{
    int saved = errno;
    /* Sleeping helps where yielding cannot: when the holder has a lower priority. */
    if (attempt < 16)
        sched_yield();
    else /* Not nanosleep(), which is a cancellation point. */
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 50000}, NULL);
    errno = saved;
}

bool tables_lock(void)
{
    for (unsigned attempt = 0;; attempt++) {
        uintptr_t found = 0;
        /* Acquire: sees the last holder's changes. Pairs with tables_unlock(). */
        if (atomic_compare_exchange_strong_explicit(&holder, &found, (uintptr_t)&identity,
                                                    memory_order_acquire, memory_order_relaxed))
            return true;
        if (found == (uintptr_t)&identity)
            return false;
        wait_briefly(attempt);
    }
}

void tables_unlock(void)
{
    atomic_store_explicit(&holder, 0, memory_order_release);
}

void tables_lock_reset(void)
{
    if (atomic_load(&holder) != (uintptr_t)&identity)
        atomic_store(&holder, 0);
}
