/*
 * The objects loaded into the process.
 *
 * The list is valid only inside a visit. No object can be unloaded meanwhile, and visits also
 * serialise everything that binds functions.
 */
#pragma once

#include "buffer/pages.h"
#include "preload/loader/module.h"

struct modules {
    struct module *items; /* in load order; the program is first */
    size_t count;
    size_t startup_count; /* loaded with the program, and never unloaded */
    struct module *self;
    uint64_t loads;   /* how many objects the loader has ever added */
    uint64_t unloads; /* changes whenever it has removed one */
};

/*
 * The calls of dlclose() that are under way, plus CLOSING_DONE for each that has ended and for each
 * unload noticed otherwise. Whoever has caught up with them sets it to 0.
 */
extern _Atomic uint64_t modules_closings HIDDEN;
#define CLOSING_DONE ((uint64_t)1 << 24)

/* After a dlclose(). Call it on the slow path. */
void modules_note_closed(void);

/* Call it on the slow path. Does nothing if there is no memory for the list. */
void modules_visit(void (*work)(struct modules *modules, void *argument), void *argument);

/*
 * The same, but it takes the loader's lock only while objects come or go: a thread of the host may
 * hold that lock in a callback that waits for this thread. `work` must not take it either.
 */
void modules_visit_gently(void (*work)(struct modules *modules, void *argument), void *argument);

/* Before the object at `address` is unmapped, or with 0 before dlclose(). Awaits gentle visits. */
void modules_note_leaving(uintptr_t address);

/* As modules_visit(). For an address in an object that was loaded with the program, the list holds
 * only those, and the loader's lock is not needed. */
void modules_visit_for(uintptr_t address, void (*work)(struct modules *modules, void *argument),
                       void *argument);

/* The present value of `loads`. */
uint64_t modules_loads(void);

/* The same, but it takes the loader's lock only if an object seems new. */
uint64_t modules_loads_gently(void);

/* Or also if one has left, whose place another may have taken. At exit, all seem to leave. */
uint64_t modules_loads_for_lookup(void);

/* The list shows objects that another thread is still relocating. This waits for that thread. */
void modules_await_loader(void);

/*
 * In a forked child. It may have inherited the loader's lock on the list taken for good, so it does
 * without until it sees the loader use that lock, or is told that the loader does.
 */
void modules_inherit(void);
void modules_trust_loader(void);

struct module *modules_at(const struct modules *modules, uintptr_t address);

static inline bool module_is_startup(const struct modules *modules, const struct module *module)
{
    return module < modules->items + modules->startup_count;
}
