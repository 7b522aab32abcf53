/* With ARGUMENTS, a program that passes them. Without, the library that prints what it gets. */
#include <stdarg.h>
#include <stdio.h>

/* `kinds` has an `i` for each long that follows, and a `d` for each double. */
void wide_print(const char *kinds, ...);

#ifdef ARGUMENTS
int main(void)
{
    /* The first call binds the slot, and so takes another path than the second. */
    wide_print(ARGUMENTS);
    wide_print(ARGUMENTS);
    return 0;
}
#else
void wide_print(const char *kinds, ...)
{
    va_list arguments;
    va_start(arguments, kinds);
    for (; *kinds; kinds++) {
        if (*kinds == 'd')
            printf("%g\n", va_arg(arguments, double));
        else
            printf("%ld\n", va_arg(arguments, long));
    }
    va_end(arguments);
}
#endif
