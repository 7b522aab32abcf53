/* Writes down a stack that is not known by its hash. */
#pragma once

#include "preload/stacks/native_walk.h"

struct stack_parts {
    const uint64_t *start;      /* of the native frames, or null */
    uintptr_t top;              /* of Python's, or 0 */
    const struct name *beneath; /* the stack of the thread that this one works for, or null */
    uint64_t script_hash;       /* of those two */
};

/* Null if there is no room for it. */
COLD const struct name *new_stack(const struct stack_parts *parts);
