/*
 * What is known about each return address.
 *
 * Any thread reads the rules without a lock. They are made and forgotten inside modules_visit(),
 * and never freed. A forgotten rule is used again only for the same address, so a thread that is
 * still reading it, whose module is therefore still loaded, finds the same values.
 */
#pragma once

#include "preload/unwinder.h"

#define RULE_INDEX_BITS 19
#define RULE_LIMIT (1U << (RULE_INDEX_BITS - 1))

struct rule {
    _Atomic uintptr_t pc;        /* inverted while the rule is forgotten */
    struct rule *_Atomic caller; /* a guess that saves the search; never null */
    uint64_t frame;              /* see dump/stacks.h; 0 for one of our own */
    struct step step;
    bool may_be_unloaded;
};

struct rules {
    _Atomic uint32_t index[1U << RULE_INDEX_BITS]; /* positions in `all`, from 1 */
    struct rule all[RULE_LIMIT];
};

extern struct rules *rules HIDDEN;

/* Acquire: the rule is whole. Pairs with rules_learn(). */
ALWAYS_INLINE bool rule_is_for(const struct rule *rule, uintptr_t pc)
{
    return atomic_load_explicit(&rule->pc, memory_order_acquire) == pc;
}

/* The slot that leads to the address's rule, even a forgotten one; or else a free slot. */
ALWAYS_INLINE _Atomic uint32_t *rules_slot(uintptr_t pc, struct rule **rule)
{
    for (size_t i = slot_of(pc, RULE_INDEX_BITS);; i = (i + 1) % COUNT_OF(rules->index)) {
        uint32_t position = atomic_load_explicit(&rules->index[i], memory_order_acquire);
        *rule = &rules->all[position];
        uintptr_t found = atomic_load_explicit(&(*rule)->pc, memory_order_relaxed);
        if (LIKELY(found == pc) || !position || found == ~pc)
            return &rules->index[i];
    }
}

/* Null if the address has none. */
ALWAYS_INLINE struct rule *rules_find(uintptr_t pc)
{
    struct rule *rule = NULL;
    rules_slot(pc, &rule);
    return rule_is_for(rule, pc) ? rule : NULL;
}

/* Call these inside modules_visit() or modules_visit_for(). This one fails without room. */
bool rules_learn(struct modules *modules, uintptr_t pc, bool is_startup_only);

/* Forgets what an unload may have made untrue. False if another is still under way. */
bool rules_catch_up(void);
