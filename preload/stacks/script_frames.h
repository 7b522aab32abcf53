/* A thread's Python frames: as a hash for each call, and as frames of the trace at first sight. */
#pragma once

#include "preload/stacks/interpreter.h"

ALWAYS_INLINE uint64_t hash_add(uint64_t hash, uint64_t value)
{
    uint128 product = (uint128)(hash ^ value) * 0x9e3779b97f4a7c15U;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* It reads no code object. Twice the depth, since every other frame may be a shim. */
ALWAYS_INLINE uint64_t script_frames_hash(uintptr_t top)
{
    const struct python_layout layout = interpreter.layout;
    uint64_t hash = interpreter.seed;
    for (unsigned left = 2 * PYTHON_DEPTH; top && left; left--) {
        struct python_frame frame = python_frame_place(&layout, (const void *)top);
        uint64_t generation =
            atomic_load_explicit(interpreter_generation(frame.code), memory_order_relaxed);
        hash = hash_add(hash,
                        frame.code + (frame.instruction ^ generation << 32) * 0xd6e8feb86659fd93U);
        top = frame.previous;
    }
    return hash;
}

struct script_frames {
    size_t count;
    bool is_cut;
    uint64_t frames[PYTHON_DEPTH]; /* see dump/read/stacks.h */

    /* An address in the native frame that runs each. 0 in 3.9, where each has its own. */
    uintptr_t places[PYTHON_DEPTH];
};

/* Call it on the slow path, between interpreter_enter() and interpreter_leave(). */
void script_frames_read(struct script_frames *script, uintptr_t top);
