/* Writes numbers without stdio. */
#pragma once

#include <stdint.h>

/* The most that a number has in decimal. */
#define DIGITS_LIMIT 20

/* Writes at least `width` digits and a NUL, and returns the place of the NUL. */
static inline char *digits_put(char *at, uint64_t value, unsigned base, unsigned width)
{
    uint64_t unit = 1;
    for (unsigned digits = 1; digits < width || value / unit >= base; digits++)
        unit *= base;
    for (; unit; unit /= base)
        *at++ = "0123456789abcdef"[value / unit % base];
    *at = '\0';
    return at;
}
