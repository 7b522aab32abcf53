/* A library that acceltap knows nothing about, with a function for each way of passing values. */
#pragma once

#include <complex.h>

struct two_words {
    long a, b;
};

struct word_and_double {
    long a;
    double b;
};

struct four_floats {
    float values[4];
};

struct in_memory {
    long values[20];
};

#define TEN(x) x##0, x##1, x##2, x##3, x##4, x##5, x##6, x##7, x##8, x##9

typedef int binary(int a, int b);

extern int lib_variable;
extern const char lib_constant[];
extern _Thread_local int lib_thread_variable;

int lib_add(int a, int b);
int lib_chosen(int a, int b); /* an IFUNC */
int lib_add_twice(int a);     /* calls lib_add() through the library's own import slot */
binary *lib_pointer(void);    /* lib_add, as the library sees it */
int lib_exit(int a);
int lib_fail(void); /* sets errno */

double lib_doubles(TEN(double x), float y);
long double lib_long_double(long double a, int b, long double c);
long double complex lib_complex(long double complex a);
double lib_variadic(int pairs, ...); /* a long and a double in each */
long lib_words(int count, ...);
struct two_words lib_two_words(struct two_words a);
struct word_and_double lib_word_and_double(struct word_and_double a);
struct four_floats lib_four_floats(struct four_floats a);
struct in_memory lib_in_memory(struct in_memory a, long b);

#ifdef __x86_64__
typedef double wide __attribute__((vector_size(32)));
#define WIDE __attribute__((target("avx")))
#else
typedef double wide __attribute__((vector_size(16)));
#define WIDE
#endif

/* The last two are on the stack, where they need their alignment. */
WIDE wide lib_wide(TEN(wide x));
