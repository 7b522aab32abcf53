/*
 * From a stack's hash to its id, once its name would outlast a kill. It is a cache of fixed size,
 * since code that is compiled again and again has ever new hashes for the same lines.
 *
 * Any thread reads and writes it without a lock: an entry is one word, the hash above the id.
 */
#pragma once

#include "buffer/names.h"

#define STACK_ID_WAYS 8
#define STACK_ID_LINES (1U << 15)

struct stack_ids_line {
    _Atomic uint64_t entries[STACK_ID_WAYS];
};

extern HIDDEN struct stack_ids_line *_Atomic stack_ids;

/* 0 if it is not there. */
ALWAYS_INLINE uint32_t stack_ids_find(uint64_t hash)
{
    /* Acquire: pairs with stack_ids_add(). */
    const struct stack_ids_line *lines = atomic_load_explicit(&stack_ids, memory_order_acquire);
    for (size_t way = 0; LIKELY(lines) && way < STACK_ID_WAYS; way++) {
        uint64_t entry = atomic_load_explicit(&lines[hash / 2 % STACK_ID_LINES].entries[way],
                                              memory_order_relaxed);
        if (LIKELY((entry ^ hash) < STACK_LIMIT))
            return entry % STACK_LIMIT;
    }
    return 0;
}

/* Call it on the slow path. Null if there is no room for another stack. */
const struct name *stack_ids_add(uint64_t hash, const char *text);
