/* A library that calls getenv() as early as can be: in a resolver, or with -DALLOCATES in malloc.
 */
#include <stdio.h>
#include <stdlib.h>

static const char *volatile seen;

#ifdef ALLOCATES
void *libc_malloc(size_t size) __asm__("__libc_malloc");

void *malloc(size_t size)
{
    seen = getenv("OTHER");
    return libc_malloc(size);
}

__attribute__((destructor)) static void report(void)
{
    printf("malloc saw %s\n", seen);
}
#else
static void chosen(void)
{
    printf("resolver saw %s\n", seen ? seen : "nothing");
}

__attribute__((used)) static void (*resolve(void))(void)
{
    seen = getenv("OTHER");
    return chosen;
}

__attribute__((visibility("hidden"), ifunc("resolve"))) void indirect(void);

__attribute__((destructor)) static void report(void)
{
    indirect();
}
#endif
