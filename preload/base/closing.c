/* Each side counts itself in before it looks for the other, so at least one of them gives way. */
#include "preload/base/closing.h"

#include "buffer/lock.h"

/* About a second: the closing thread may hold a lock that the other's call needs. */
#define PATIENCE 10000

static _Atomic unsigned holders;
static _Atomic unsigned closers;
static THREAD_LOCAL unsigned own_closings; /* a destructor may close another library, or fork */

bool closing_hold_off(void)
{
    holders++;
    if (!closers)
        return true;
    holders--;
    return false;
}

void closing_allow(void)
{
    holders--;
}

void closing_begin(void)
{
    own_closings++;
    closers++;
    for (unsigned attempt = 0; holders && attempt < PATIENCE; attempt++)
        wait_briefly(attempt);
}

void closing_end(void)
{
    closers--;
    own_closings--;
}

bool closing_is_own(void)
{
    return own_closings;
}

void closing_reset(void)
{
    holders = 0;
    closers = own_closings;
}
