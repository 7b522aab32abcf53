/*
 * The objects loaded into the process, and which of them provides a function to which.
 *
 * The list is valid only inside modules_visit(). That holds the loader's lock on its own list, so
 * no object can be unloaded meanwhile, and it also serialises everything that binds functions.
 */
#pragma once

#include "buffer/pages.h"
#include "preload/symbols.h"

/* Every object searches the global scope first. */
enum scope { SCOPE_UNKNOWN, SCOPE_LOCAL, SCOPE_GLOBAL };

struct module {
    struct symbols symbols;
    const char *path;
    const char *soname; /* or the file's name */
    const ElfW(Phdr) * segments;
    size_t segment_count;
    uintptr_t start;
    uintptr_t end;
    enum scope scope;    /* of a runtime's library that was opened late */
    bool is_to_be_kept;  /* we have bound to it for an object that does not list it as needed */
    uint64_t patched_at; /* the value of `loads` when its import slots were last patched, or 0 */
    bool is_no_runtime;  /* it is known to define no function of the catalog */
    uint32_t name;       /* its id in the trace, once a stack has led through it */
    uint32_t queued;     /* for the search of dependencies */
    struct module *next_queued;
};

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

void modules_note_closed(void);

/* Call it backstage. Does nothing if there is no memory for the list. */
void modules_visit(void (*work)(struct modules *modules, void *argument), void *argument);

/* The same. For an address in an object that was loaded with the program, the list holds only
 * those, and the loader's lock is not needed. */
void modules_visit_for(uintptr_t address, void (*work)(struct modules *modules, void *argument),
                       void *argument);

/* The present value of `loads`. */
uint64_t modules_loads(void);

/* The loader's own entries for our library and for the program. */
const struct link_map *modules_own_link_map(void);
const struct link_map *modules_first_link_map(void);

/* The list shows objects that another thread is still relocating. This waits for that thread. */
void modules_await_loader(void);

/* A child whose list was out of date at the fork, and that has not yet had the loader's lock. */
extern _Atomic bool modules_lock_is_doubtful HIDDEN;

/* In a forked child. */
void modules_inherit(void);

struct module *modules_at(const struct modules *modules, uintptr_t address);

static inline bool module_is_startup(const struct modules *modules, const struct module *module)
{
    return module < modules->items + modules->startup_count;
}

/* Whether a segment of this type and these flags, its ends masked, holds the address. */
bool module_has_segment(const struct module *module, uint32_t type, uint32_t flags,
                        uintptr_t address, uintptr_t page_mask);

/* The soname without ".so" and what follows it, as in "libblas". */
struct stem {
    char text[128];
};

struct stem module_stem(const struct module *module);

/* Whether the loader is known to have relocated it. This takes no lock, and so may say no. */
bool module_is_relocated(const struct module *module);

/* Each returns the first definition outside acceltap, or 0. */
uintptr_t modules_find_startup(const struct modules *modules, const struct module *after,
                               const struct symbol_query *query);
uintptr_t modules_find_needed(const struct modules *modules, struct module *module,
                              const struct symbol_query *query);

/* What the loader would bind for `caller`, which may be null, had acceltap not been preloaded. */
uintptr_t modules_find_for(const struct modules *modules, struct module *caller,
                           const struct symbol_query *query);
