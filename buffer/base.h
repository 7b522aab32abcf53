/* Small definitions that every folder uses. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(void *) == 8,
               "acceltap needs a 64-bit little-endian machine");

__extension__ typedef unsigned __int128 uint128;
__extension__ typedef __int128 int128;

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define COLD __attribute__((cold, noinline))
#define NEVER_INLINE __attribute__((noinline))
#define HIDDEN __attribute__((visibility("hidden")))
#define EXPORT __attribute__((visibility("default")))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Dynamic TLS may allocate on first use, which a signal handler cannot afford. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

/* For words that one thread writes while others may copy them and check the copy afterwards. */
#define SHARED_STORE(word, value) __atomic_store_n(&(word), (value), __ATOMIC_RELAXED)
#define SHARED_LOAD(word) __atomic_load_n(&(word), __ATOMIC_RELAXED)

static inline void shared_copy(void *to, const void *from, size_t bytes)
{
    typedef uint64_t __attribute__((may_alias)) word;
    for (size_t i = 0; i < bytes / sizeof(word); i++)
        SHARED_STORE(((word *)to)[i], SHARED_LOAD(((const word *)from)[i]));
}

/* Maps small numbers of either sign to small unsigned ones. */
static inline uint64_t zigzag_encode(int64_t value)
{
    return ((uint64_t)value << 1) ^ (uint64_t)(value >> 63);
}

static inline int64_t zigzag_decode(uint64_t value)
{
    return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}

/* The hash of ELF's GNU symbol tables, which also serves our own tables of names. */
static inline uint32_t text_hash(const char *text)
{
    uint32_t hash = 5381;
    for (; *text; text++)
        hash = hash * 33 + (unsigned char)*text;
    return hash;
}

/* Spreads any key evenly over a table of 2^bits slots. */
static inline size_t slot_of(uint64_t key, unsigned bits)
{
    return (key * 0x9e3779b97f4a7c15U) >> (64 - bits);
}
