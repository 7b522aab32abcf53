/* Each result depends on every argument and on its position. */
#include "tests/system/intercept/hook_library.h"

#include <errno.h>
#include <stdarg.h>

int lib_variable = 41;
const char lib_constant[] = "constant";
_Thread_local int lib_thread_variable = 43;

__attribute__((noinline)) int lib_add(int a, int b)
{
    return a + b;
}

static int multiply(int a, int b)
{
    return a * b;
}

__attribute__((used)) static binary *choose(void)
{
    return multiply;
}

int lib_chosen(int a, int b) __attribute__((ifunc("choose")));

int lib_add_twice(int a)
{
    return lib_add(lib_add(a, a), 1) + 1;
}

binary *lib_pointer(void)
{
    return lib_add;
}

int lib_exit(int a)
{
    return -a;
}

int lib_fail(void)
{
    errno = EDOM;
    return -1;
}

double lib_doubles(TEN(double x), float y)
{
    const double all[] = {TEN(x), y};
    double sum = 0;
    for (int i = 0; i < 11; i++)
        sum = 2 * sum + all[i];
    return sum;
}

long double lib_long_double(long double a, int b, long double c)
{
    return a / b - c;
}

long double complex lib_complex(long double complex a)
{
    return a + a;
}

double lib_variadic(int pairs, ...)
{
    va_list list;
    va_start(list, pairs);
    double sum = 0;
    while (pairs--) {
        sum = 2 * sum + (double)va_arg(list, long);
        sum = 2 * sum + va_arg(list, double);
    }
    va_end(list);
    return sum;
}

long lib_words(int count, ...)
{
    va_list list;
    va_start(list, count);
    long sum = 0;
    while (count--)
        sum = 2 * sum + va_arg(list, long);
    va_end(list);
    return sum;
}

struct two_words lib_two_words(struct two_words a)
{
    return (struct two_words){a.b + 1, a.a + 2};
}

struct word_and_double lib_word_and_double(struct word_and_double a)
{
    return (struct word_and_double){a.a + 1, a.b / 2};
}

struct four_floats lib_four_floats(struct four_floats a)
{
    return (struct four_floats){{a.values[3], a.values[2], a.values[1], a.values[0]}};
}

struct in_memory lib_in_memory(struct in_memory a, long b)
{
    for (int i = 0; i < 20; i++)
        a.values[i] += b * i;
    return a;
}

WIDE wide lib_wide(TEN(wide x))
{
    const wide all[] = {TEN(x)};
    wide sum = {0};
    for (int i = 0; i < 10; i++)
        sum = 2 * sum + all[i];
    return sum;
}
