/* One object that is loaded into the process. */
#pragma once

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

/* Whether a segment of this type and these flags, its ends masked, holds the address. */
bool module_has_segment(const struct module *module, uint32_t type, uint32_t flags,
                        uintptr_t address, uintptr_t page_mask);

/* Not basename(), of which programs often have their own. */
const char *file_name_of(const char *path);

/* The soname without ".so" and what follows it, as in "libblas". */
struct stem {
    char text[128];
};

struct stem module_stem(const struct module *module);

/* Whether the loader is known to have relocated it. This takes no lock, and so may say no. */
bool module_is_relocated(const struct module *module);
