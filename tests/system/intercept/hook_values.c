/* Prints a digest of what each function returned: in ROUNDS calls, then as a thread's first call.
 */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/system/intercept/hook_library.h"

static unsigned long digest;

static void fold(const void *value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        digest = digest * 1099511628211U + ((const unsigned char *)value)[i];
}

#define FOLD(call)                                                                                 \
    __typeof__(call) result = call;                                                                \
    fold(&result, sizeof(result))

/* Two doubles hold the digits, without the type's padding. */
static void fold_long_double(long double value)
{
    const double parts[] = {(double)value, (double)(value - (double)value)};
    fold(parts, sizeof(parts));
}

static void doubles(long n)
{
    FOLD(lib_doubles(n, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5, n / 3.0, 0.25F));
}

static void long_double(long n)
{
    fold_long_double(lib_long_double(n + 1.0L, 3, 0.1L));
}

static void complex_long_double(long n)
{
    long double complex result = lib_complex(n / 3.0L + 0.7L * I);
    fold_long_double(creall(result));
    fold_long_double(cimagl(result));
}

static void variadic(long n)
{
    FOLD(lib_variadic(10, n, 0.5, 1L, 1.5, 2L, 2.5, 3L, 3.5, 4L, 4.5, 5L, 5.5, 6L, 6.5, 7L, 7.5, 8L,
                      8.5, 9L, n / 7.0));
}

/* With the count, these fill the registers and exactly 256 bytes of stack. */
#ifdef __x86_64__
enum { WORDS = 5 + 32 };
#else
enum { WORDS = 7 + 32 };
#endif

static void words(long n)
{
    FOLD(lib_words(WORDS, TEN(n + 1L * 1), TEN(n + 1L * 2), TEN(n + 1L * 3), TEN(n + 1L * 4)));
}

static void two_words(long n)
{
    FOLD(lib_two_words((struct two_words){n, ~n}));
}

static void word_and_double(long n)
{
    FOLD(lib_word_and_double((struct word_and_double){n, n / 3.0}));
}

static void four_floats(long n)
{
    FOLD(lib_four_floats((struct four_floats){{(float)n, 1, 2, 3}}));
}

static void in_memory(long n)
{
    FOLD(lib_in_memory((struct in_memory){{TEN(n + 1), TEN(n + 2)}}, n + 1));
}

static void fail(long n)
{
    errno = 0;
    FOLD(lib_fail());
    fold(&errno, sizeof(errno));
}

static WIDE void wide_vectors(long n)
{
    wide x = {0};
    for (unsigned i = 0; i < sizeof(x) / sizeof(double); i++)
        x[i] = (double)n + i / 8.0;
    FOLD(lib_wide(TEN(x + 1)));
}

static void (*const cases[])(long n) = {doubles,   long_double, complex_long_double, variadic,
                                        words,     two_words,   word_and_double,     four_floats,
                                        in_memory, fail,        wide_vectors};

static void *first_call(void *number)
{
    cases[*(size_t *)number](7);
    return NULL;
}

int main(int count, char **arguments)
{
    size_t case_count = sizeof(cases) / sizeof(*cases);
#ifdef __x86_64__
    case_count -= !__builtin_cpu_supports("avx");
#endif
    long rounds = strtol(arguments[1], NULL, 10);
    for (size_t i = 0; i < case_count; i++) {
        digest = 0;
        for (long n = 0; n < rounds; n++)
            cases[i](n);
        pthread_t thread;
        if (pthread_create(&thread, NULL, first_call, &i) || pthread_join(thread, NULL))
            return 1;
        printf("%zu %lx\n", i, digest);
    }
    return 0;
}
