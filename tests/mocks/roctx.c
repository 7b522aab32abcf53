/* Counts levels and ranges, from 0. With -DLOUD it prints its arguments. */
#include "tests/mocks/roctx.h"

#include <stdio.h>

#ifdef LOUD
#define SAY(format, value) printf("%s " format "\n", __func__, value)
#else
#define SAY(format, value) (void)(value)
#endif

static _Thread_local int level;
static _Atomic uint64_t ranges;

void roctxMarkA(const char *message)
{
    SAY("%s", message);
}

int roctxRangePushA(const char *message)
{
    SAY("%s", message);
    return level++;
}

int roctxRangePop(void)
{
    SAY("%d", level);
    return level ? --level : -1;
}

uint64_t roctxRangeStartA(const char *message)
{
    SAY("%s", message);
    return ranges++;
}

void roctxRangeStop(uint64_t id)
{
    SAY("%lu", id);
}

/* Not 0, so that a test can tell whose result it is. */
int roctxProfilerPause(uint64_t thread)
{
    SAY("%lu", thread);
    return 7;
}

int roctxProfilerResume(uint64_t thread)
{
    SAY("%lu", thread);
    return 8;
}
