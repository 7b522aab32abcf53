/* Walks a native stack by the unwind cache, with no lock and no vector register. */
#pragma once

#include "dump/read/stacks.h"
#include "preload/base/stack_bounds.h"
#include "preload/stacks/script_frames.h"
#include "preload/stacks/unwind_cache.h"

#if defined(__aarch64__)
#define PC_MASK (((uintptr_t)1 << 48) - 1) /* the rest may be a signature */
#else
#define PC_MASK UINTPTR_MAX
#endif

struct native_frame {
    uint64_t frame;
    uintptr_t pc;
    uintptr_t end; /* of its part of the stack */
};

struct stack_walk {
    const uint64_t *start;
    uintptr_t unknown_pc;
    uint64_t hash;
    bool is_cut;
    bool has_loader_lock;
    bool is_wary; /* of entries for what may have been unloaded */
    size_t count;
    struct native_frame frames[NATIVE_DEPTH];
};

/* What fails this could be taken for a free or a forgotten entry. */
ALWAYS_INLINE bool is_code(uintptr_t pc)
{
    return (intptr_t)pc >= (intptr_t)SMALLEST_PAGE;
}

ALWAYS_INLINE uint64_t stop_at(struct stack_walk *walk, uintptr_t unknown_pc)
{
    if (walk)
        walk->unknown_pc = unknown_pc;
    return 0;
}

/* The stack's hash; or 0 at an address that has no entry. `walk` is null on the quick way. */
ALWAYS_INLINE uint64_t walk_stack(const uint64_t *start, struct stack_walk *walk)
{
    /* Both trampolines keep the caller's registers just below its stack arguments. */
    uintptr_t sp = (uintptr_t)start;
    uintptr_t pc = start[-1] & PC_MASK;
    uintptr_t fp = start[-2];
    struct stack_bounds bounds = stack_bounds_of_thread();
    if (UNLIKELY(sp - 1 - bounds.low >= bounds.size))
        bounds = stack_bounds_at(sp - 1);
    uint64_t hash = 0;
    if (UNLIKELY(!is_code(pc)))
        return 1;
    struct unwind_entry *entry = unwind_cache_find(pc);
    if (UNLIKELY(!entry))
        return stop_at(walk, pc);
    for (unsigned left = NATIVE_DEPTH;;) {
        if (walk && walk->is_wary && entry->may_be_unloaded)
            return stop_at(walk, pc);
        hash = hash_add(hash, entry->frame);
        if (walk && entry->frame)
            walk->frames[walk->count++] = (struct native_frame){entry->frame, pc, 0};

        const struct unwind_step *step = &entry->step;
        uintptr_t fp_base = sp = (step->is_from_fp ? fp : sp) + step->sp_offset;
        if (UNLIKELY(step->form != STEP_USUAL)) {
            if (step->form == STEP_NONE)
                return hash | 1;
            fp_base = fp;
            sp = stack_bounds_read(&bounds, sp);
        }
        if (walk && entry->frame)
            walk->frames[walk->count - 1].end = sp;
        pc = stack_bounds_read(&bounds, sp + step->pc_offset) & PC_MASK;
        if (step->saves_fp)
            fp = stack_bounds_read(&bounds, fp_base + step->fp_offset);
        if (UNLIKELY(!--left)) {
            if (walk)
                walk->is_cut = pc;
            return hash | 1;
        }

        struct unwind_entry *guess = atomic_load_explicit(&entry->caller, memory_order_relaxed);
        if (LIKELY(unwind_entry_is_for(guess, pc))) {
            entry = guess;
            continue;
        }
        if (!is_code(pc))
            return hash | 1;
        struct unwind_entry *found = unwind_cache_find(pc);
        if (!found)
            return stop_at(walk, pc);
        if (walk && guess == entry)
            atomic_store(&entry->caller, found);
        entry = found;
    }
}
