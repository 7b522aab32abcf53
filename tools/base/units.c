/* Picks a unit, and keeps three digits. */
#include "tools/base/units.h"

#include <stdio.h>

struct readable readable_count(uint64_t count)
{
    char digits[NUMBER_ROOM];
    size_t length = (size_t)(put_number(digits, count) - digits);
    struct readable result = {0};
    char *at = result.text;
    for (size_t i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *at++ = ',';
        *at++ = digits[i];
    }
    return result;
}

/* `steps[n]` of unit n make one of unit n + 1. */
static struct readable scaled(uint64_t number, const char *const *units, const unsigned *steps)
{
    double value = (double)number;
    size_t unit = 0;
    for (; units[unit + 1] && value >= GREATER(steps[unit] - 0.5, 599.5); unit++)
        value /= steps[unit];
    int decimals = !unit || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    /* In whole numbers, since printing a double is most of the time of a long table. */
    unsigned scale = decimals == 2 ? 100 : decimals ? 10 : 1;
    uint64_t digits = (uint64_t)(value * scale + 0.5);
    struct readable result;
    char *at = put_number(result.text, digits / scale);
    char *point = at;
    if (decimals) {
        at = put_number(point, scale + digits % scale);
        *point = '.';
    }
    *at = ' ';
    stpcpy(at + 1, units[unit]);
    return result;
}

struct readable readable_time(uint64_t ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s", "min", "h", NULL};
    return scaled(ns, units, (const unsigned[]){1000, 1000, 1000, 60, 60, 1});
}

struct readable readable_bytes(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", NULL};
    return scaled(bytes, units, (const unsigned[]){1024, 1024, 1024, 1024, 1024, 1});
}

struct readable readable_share(uint64_t part, uint64_t whole)
{
    struct readable result;
    (void)snprintf(result.text, sizeof(result.text), "%.1f%%",
                   whole ? 100.0 * (double)part / (double)whole : 0.0);
    return result;
}

struct readable readable_cell(const struct cell *cell, enum unit unit)
{
    static const char *const rates[] = {"kB/s", "MB/s", "GB/s", "TB/s", NULL};
    struct readable result = {0};
    switch (unit) {
    case UNIT_COUNT:
        return readable_count(cell->number);
    case UNIT_NS:
        return readable_time(cell->number);
    case UNIT_BYTES:
        return readable_bytes(cell->number);
    case UNIT_PERCENT:
        return readable_share(cell->number, (uint64_t)100 * PERCENT_SCALE);
    case UNIT_RATE:
        return scaled(cell->number * 100, rates, (const unsigned[]){1000, 1000, 1000, 1});
    default:
        (void)snprintf(result.text, sizeof(result.text), "%lu", cell->number);
        return result;
    }
}
