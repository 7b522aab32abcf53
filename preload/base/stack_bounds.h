/* Reads a stack safely. Unwind information may be wrong, and often is where a coroutine began. */
#pragma once

#include <stdatomic.h>

#include "buffer/base.h"

/* No page is smaller, so memory is readable at least up to the next multiple. */
#define SMALLEST_PAGE ((uintptr_t)4096)

/* Asks the kernel about the word at an address other than 0. */
bool address_is_readable(uintptr_t address);

/* Addresses at which a word is known to be readable. */
struct stack_bounds {
    uintptr_t low;
    uintptr_t size;
};

/* The part of the thread's own stack that has been found readable. */
extern THREAD_LOCAL uintptr_t own_stack_top;
extern THREAD_LOCAL uintptr_t own_stack_size;

void stack_bounds_start(void);

/* For a stack pointer outside the thread's bounds, which it widens if it can. */
struct stack_bounds stack_bounds_at(uintptr_t sp);

ALWAYS_INLINE struct stack_bounds stack_bounds_of_thread(void)
{
    uintptr_t size = SHARED_LOAD(own_stack_size);
    atomic_signal_fence(memory_order_seq_cst);
    return (struct stack_bounds){own_stack_top - size, size};
}

ALWAYS_INLINE struct stack_bounds stack_bounds_of_page(uintptr_t address)
{
    return (struct stack_bounds){address & -SMALLEST_PAGE, SMALLEST_PAGE - sizeof(uint64_t) + 1};
}

/* 0 for an address that cannot be read, which ends the stack. */
ALWAYS_INLINE uintptr_t stack_bounds_read(struct stack_bounds *bounds, uintptr_t address)
{
    if (UNLIKELY(address - bounds->low >= bounds->size)) {
        if (!address || address % sizeof(uint64_t) || !address_is_readable(address))
            return 0;
        *bounds = stack_bounds_of_page(address);
    }
    return *(const uintptr_t *)address;
}
