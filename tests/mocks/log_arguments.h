/* LOG(...) prints a mock function's name and up to 16 integers or pointers, and gives 0. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#define LOG_WORDS 16

#define FOUR(a, b, c, d) (uintptr_t)(a), (uintptr_t)(b), (uintptr_t)(c), (uintptr_t)(d)
#define SIXTEEN(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ...)                               \
    FOUR(a, b, c, d), FOUR(e, f, g, h), FOUR(i, j, k, l), FOUR(m, n, o, p)
#define PADDED(...) SIXTEEN(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
#define LOG(...) log_arguments(__func__, (const uintptr_t[]){PADDED(__VA_ARGS__)})

static inline int log_arguments(const char *name, const uintptr_t *words)
{
    printf("%s", name);
    for (int i = 0; i < LOG_WORDS; i++)
        printf(" %lx", words[i]);
    printf("\n");
    return 0;
}
