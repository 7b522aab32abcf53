/* Ways for a library to use NAME, which is also a runtime's function. One macro picks the way. */
#include <stdio.h>

#include "tests/system/support/module.h"

#ifndef NAME
#define NAME cuInit
#endif

typedef long sum(long a, long b, long c, long d, long e, long f, long g, long h);

#if defined(DEFINES)
long NAME(long a, long b, long c, long d, long e, long f, long g, long h)
{
    return a + b + c + d + e + f + g + h;
}
#elif defined(STORES)
/* As wranglers have it: a pointer with the function's name, which a constructor fills in. */
sum *volatile NAME;

__attribute__((constructor)) static void load(void)
{
    NAME = NULL;
}

void module_run(void)
{
    puts(NAME ? "present" : "absent");
}
#elif defined(PROBES)
extern sum NAME __attribute__((weak));

static int was_present;

__attribute__((constructor)) static void probe(void)
{
    was_present = NAME != NULL;
}

void module_run(void)
{
    if (was_present)
        printf("sum %ld\n", NAME(1, 2, 3, 4, 5, 6, 7, 8));
    else
        puts(NAME ? "present too late" : "absent");
}
#else
extern sum NAME;

void module_run(void)
{
    printf("sum %ld\n", NAME(1, 2, 3, 4, 5, 6, 7, 8));
}
#endif
