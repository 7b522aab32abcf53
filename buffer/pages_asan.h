/* For pages.c alone: memory whose bounds AddressSanitizer knows, as it does not a mapping's. */
#pragma once

#include "buffer/pages.h"

#if PAGES_ARE_CHECKED
#include <pthread.h>
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
#include <stdlib.h>
#include <string.h>

#include "buffer/base.h"

/*
 * A block of the heap starts at an odd multiple of this. So it is aligned to a cache line, it
 * cannot be taken for a mapping, and madvise() refuses it instead of clearing its neighbours.
 */
#define REDZONE ((size_t)64)

/* A child keeps off the sanitizer's heap, which another thread may have left locked. */
static bool is_forked;

static void note_fork(void)
{
    is_forked = true;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, note_fork);
}

static inline bool is_heap_block(const void *memory)
{
    return (uintptr_t)memory % (2 * REDZONE) == REDZONE;
}

static inline void *heap_block_new(size_t size)
{
    void *start;
    if (posix_memalign(&start, 2 * REDZONE, REDZONE + size) != 0)
        return NULL;
    /* The only pointer to it may be in a mapping, which the search for leaks does not read. */
    __lsan_ignore_object(start);
    ASAN_POISON_MEMORY_REGION(start, REDZONE);
    return memset((char *)start + REDZONE, 0, size);
}

/* Like munmap(), it ignores a size of zero, which is how a borrowed vector is freed. */
static inline void heap_block_free(void *block, size_t size)
{
    if (size && !is_forked)
        free((char *)block - REDZONE);
}

/* Poisons what a vector has given up, which ends where the poison of its slack begins. */
static inline void poison_slack(const char *data, size_t size, size_t capacity)
{
    size_t end = size;
    while (end < capacity && !__asan_address_is_poisoned(data + end))
        end = LESSER((end | (REDZONE - 1)) + 1, capacity);
    ASAN_POISON_MEMORY_REGION(data + size, end - size);
}
#endif
