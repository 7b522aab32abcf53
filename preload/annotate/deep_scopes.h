/*
 * The scopes for which a thread's ring has no slot. Only the innermost few are remembered, which
 * is enough for a program that forgets a pop in every step to keep its other ranges. Each counts as
 * lost until it is closed. Call these with the recorder's gate shut.
 */
#pragma once

#include "preload/session/recorder.h"

struct deep_scope {
    uintptr_t tag;
    uint32_t kind; /* 0 if it was forgotten */
    int level;
    uint64_t switch_count;
    uint64_t start;
    struct work work;
};

/* Null while the thread has none. A forked child has another recorder, and so has none either. */
extern HIDDEN THREAD_LOCAL const struct recorder *deep_scopes_owner;

/* The scope's `level` is what the ring alone would make it. Returns its true level. */
int deep_scopes_push(const struct recorder *recorder, struct deep_scope scope);

/* False if the scope is to be looked for in the ring. */
bool deep_scopes_pop(const struct recorder *recorder, uintptr_t tag, struct deep_scope *scope);

const struct deep_scope *deep_scopes_innermost(const struct recorder *recorder, uintptr_t tag);
