/*
 * Wraps the libc functions in NAMES, and ends the process if one is called before its constructor
 * or after its destructor. It includes no header, whose prototypes would differ from its own.
 */
#ifndef NAMES
#define NAMES X(fstat)
#endif

#define RTLD_NEXT ((void *)-1)

void *dlsym(void *handle, const char *name);
int dprintf(int descriptor, const char *format, ...);

static volatile int is_alive;

#define X(name)                                                                                    \
    static long (*next_##name)(long, long, long, long, long, long, long);                          \
    long name(long a, long b, long c, long d, long e, long f, long g)                              \
    {                                                                                              \
        if (!is_alive) {                                                                           \
            dprintf(2, "%s was called too early or too late\n", #name);                            \
            __builtin_trap();                                                                      \
        }                                                                                          \
        return next_##name(a, b, c, d, e, f, g);                                                   \
    }
NAMES
#undef X

__attribute__((constructor)) static void begin(void)
{
#define X(name) *(void **)&next_##name = dlsym(RTLD_NEXT, #name);
    NAMES
    is_alive = 1;
}

__attribute__((destructor)) static void end(void)
{
    is_alive = 0;
}
