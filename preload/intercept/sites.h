/*
 * A site is one function of one library, with a stub that calls the trampoline for it.
 *
 * A site never changes its function, so a pointer never changes its meaning. Sites are made inside
 * modules_visit(), and read by any thread.
 */
#pragma once

#include "hooks/hook.h"
#include "preload/intercept/site_layout.h"
#include "preload/loader/modules.h"

/* When a call needs no decoding after it has returned. */
enum { QUICK_NEVER, QUICK_IF_ZERO, QUICK_ALWAYS };

/* What its calls get in a Python process, below the level of stacks. */
enum { LINES_NONE, LINES_SCRIPT, LINES_AND_CALLER };

/* The way in that its calls take. It is chosen at the first one. */
enum { ENTRY_GENERAL, ENTRY_TIMED, ENTRY_PLAIN, ENTRY_DECODED };

struct site {
    /* Against the switches: see call/filter.h. If `skip` meets theirs, the trampoline jumps to
     * `real`. */
    uint16_t skip;
    uint16_t attention;
    uint8_t filter;
    uint8_t getter; /* its slot among a ring's getters, or 0 if its calls are recorded */
    uint8_t lines;
    uintptr_t real;
    const struct function *function;
    _Atomic uint16_t id;          /* in the trace; set at the first call */
    _Atomic uint16_t deferred_id; /* for its calls with FLAG_DEFERRED */
    uint8_t stack_words;
    uint8_t entry;
    bool has_work;
    uint8_t quickness;
};

extern struct site sites[SITE_LIMIT];

/* The site whose stub this is, or null. */
struct site *site_of_stub(uintptr_t address);

/*
 * The stub that records calls to `real`; or `real` itself if there is to be none. `function` is
 * null if there is no row, and `label` is "api function" where the row does not give the name.
 */
uintptr_t sites_wrap(const struct function *function, const char *label, uintptr_t real);

/* Whether we wrap some function of this runtime in the module, which is then a part of it. */
bool sites_are_in(const struct module *module, const struct runtime *runtime);

/* The function as its calls are listed, but not demangled. */
const char *site_function_name(const struct site *site);

/* Returns the id for the site. The caller stores it there once the name would outlast a kill. */
uint16_t site_name(const struct site *site, bool is_deferred);
