/*
 * What is known about each return address.
 *
 * Any thread reads the rules without a lock. They are made and forgotten inside modules_visit(),
 * and never freed. A forgotten rule is used again only for the same address, so a thread that is
 * still reading it, whose module is therefore still loaded, finds the same values.
 */
#pragma once

#include "hooks/handle_map.h"
#include "preload/stacks/unwinder.h"

struct rule {
    _Atomic uintptr_t pc;        /* inverted while the rule is forgotten */
    struct rule *_Atomic caller; /* a guess that saves the search; never null */
    uint64_t frame;              /* see dump/read/stacks.h; 0 for one of our own */
    struct step step;
    bool may_be_unloaded;
};

extern HIDDEN struct handle_map rules; /* from an address to its rule, even a forgotten one */

/* Acquire: the rule is whole. Pairs with rules_learn(). */
ALWAYS_INLINE bool rule_is_for(const struct rule *rule, uintptr_t pc)
{
    return atomic_load_explicit(&rule->pc, memory_order_acquire) == pc;
}

/* Null if the address has none, or while another thread adds one. */
ALWAYS_INLINE struct rule *rules_find(uintptr_t pc)
{
    struct rule *rule = (struct rule *)handle_map_try_constant(&rules, pc);
    return rule && rule_is_for(rule, pc) ? rule : NULL;
}

/* Call these inside modules_visit() or modules_visit_for(). This one fails without room. */
bool rules_learn(struct modules *modules, uintptr_t pc, bool is_startup_only);

/* Forgets what an unload may have made untrue. False if another is still under way. */
bool rules_catch_up(void);
