/*
 * What is known about each return address.
 *
 * Any thread reads the entries without a lock. They are made and forgotten inside modules_visit(),
 * and never freed. A forgotten entry is used again only for the same address, so a thread that is
 * still reading it, whose module is therefore still loaded, finds the same values.
 */
#pragma once

#include "hooks/handle_map.h"
#include "preload/stacks/unwinder.h"

struct unwind_entry {
    _Atomic uintptr_t pc;                /* inverted while the entry is forgotten */
    struct unwind_entry *_Atomic caller; /* a guess that saves the search; never null */
    uint64_t frame;                      /* see dump/read/stacks.h; 0 for one of our own */
    struct unwind_step step;
    bool may_be_unloaded;
};

extern HIDDEN struct handle_map
    unwind_cache; /* from an address to its entry, even a forgotten one */

/* Acquire: the entry is whole. Pairs with unwind_cache_learn(). */
ALWAYS_INLINE bool unwind_entry_is_for(const struct unwind_entry *entry, uintptr_t pc)
{
    return atomic_load_explicit(&entry->pc, memory_order_acquire) == pc;
}

/* Null if the address has none, or while another thread adds one. */
ALWAYS_INLINE struct unwind_entry *unwind_cache_find(uintptr_t pc)
{
    struct unwind_entry *entry = (struct unwind_entry *)handle_map_try_constant(&unwind_cache, pc);
    return entry && unwind_entry_is_for(entry, pc) ? entry : NULL;
}

/* Call these inside modules_visit() or modules_visit_for(). This one fails without room. */
bool unwind_cache_learn(struct modules *modules, uintptr_t pc, bool is_startup_only);

/* Forgets what an unload may have made untrue. False if another is still under way. */
bool unwind_cache_catch_up(void);
