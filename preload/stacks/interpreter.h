/*
 * The process's CPython, and a thread's safe way to its own frames there, without the GIL.
 *
 * A thread's frames stand still while it is in a call. Only the interpreter's end can free them, so
 * a walk holds that end back. The host's vector registers are live in all but the first three.
 */
#pragma once

#include "preload/loader/module.h"
#include "preload/python/frames.h"

#define CODE_GENERATIONS 65536
#define WALKER_COUNTS 16

struct interpreter {
    uintptr_t (*_Atomic own_state)(void); /* null unless there is one to read */
    int (*is_finalizing)(void);
    struct python_layout layout;
    uintptr_t start; /* of its module */
    uintptr_t end;
    uintptr_t evaluator; /* the function that runs one frame in 3.9, and its size */
    size_t evaluator_size;

    /* An address is used again at once, so each end of a code object changes its word here. */
    _Atomic uint32_t *generations;
    uint64_t seed;           /* changes with the interpreter */
    atomic_bool is_readable; /* its frames have been seen to fit, and `generations` is kept */
    struct {
        _Alignas(64) _Atomic uint32_t count;
    } walkers[WALKER_COUNTS];
};

extern HIDDEN struct interpreter interpreter;

/* For each module, once it is relocated. Call it inside modules_visit(). */
void interpreter_look_in(const struct module *module);

/* Before the module at this address is unmapped. */
void interpreter_note_leaving(uintptr_t address);

/* In a forked child. */
void interpreter_inherit(void);

/* Lets the sampler follow a start-up. Call it when a library has been opened. */
void interpreter_note_load(void);

ALWAYS_INLINE bool interpreter_is_present(void)
{
    return atomic_load_explicit(&interpreter.own_state, memory_order_relaxed);
}

ALWAYS_INLINE _Atomic uint32_t *interpreter_generation(uintptr_t code)
{
    return &interpreter.generations[code / 64 % CODE_GENERATIONS];
}

/* The thread's state, once that is known to fit the layout. */
extern HIDDEN THREAD_LOCAL uintptr_t interpreter_known_state;

/* Holds the layout against the thread's state and frames. Returns whether the state fits. */
COLD bool interpreter_meet(uintptr_t state);

ALWAYS_INLINE _Atomic uint32_t *interpreter_walkers(void)
{
    return &interpreter.walkers[slot_of((uintptr_t)&interpreter_known_state, 4)].count;
}

/* The thread's innermost frame, or 0. In either case, call interpreter_leave() afterwards. */
ALWAYS_INLINE uintptr_t interpreter_enter(void)
{
    /* Sequentially consistent: we see the end coming, or it sees us. Pairs with await_walkers(). */
    atomic_fetch_add(interpreter_walkers(), 1);
    uintptr_t (*own_state)(void) = atomic_load(&interpreter.own_state);
    uintptr_t state = own_state && !interpreter.is_finalizing() ? own_state() : 0;
    if (!state || (UNLIKELY(state != interpreter_known_state) && !interpreter_meet(state)))
        return 0;
    /* Nothing holds back the freeing of the state itself, so each word from it is checked. */
    const struct python_layout *layout = &interpreter.layout;
    uintptr_t holder = state;
    if (layout->c_call && layout->bytecode) {
        holder = python_word((const void *)state, layout->c_call);
        atomic_thread_fence(memory_order_acquire);
        if (UNLIKELY(interpreter.is_finalizing()))
            return 0;
    }
    uintptr_t top = python_word((const void *)holder, layout->top);
    atomic_thread_fence(memory_order_acquire);
    if (!top || interpreter.is_finalizing())
        return 0;
    /* Acquire: pairs with meet_on_slow_path(). */
    return LIKELY(atomic_load_explicit(&interpreter.is_readable, memory_order_acquire)) ||
                   (interpreter_meet(state) && atomic_load(&interpreter.is_readable))
               ? top
               : 0;
}

ALWAYS_INLINE void interpreter_leave(void)
{
    /* Release: the walk is over. Pairs with await_walkers(). */
    atomic_fetch_sub_explicit(interpreter_walkers(), 1, memory_order_release);
}
