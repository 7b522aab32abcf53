/* One object that is loaded into the process. */
#pragma once

#include "preload/loader/symbols.h"

/* Where an object's imports are looked for first. RTLD_DEEPBIND puts its own libraries first. */
enum search_order { GLOBAL_FIRST, OWN_FIRST, ORDER_NOT_KNOWN };

struct module {
    struct symbols symbols;
    const char *path;
    const char *soname; /* or the file's name */
    const ElfW(Phdr) * segments;
    size_t segment_count;
    uintptr_t start;
    uintptr_t end;
    bool is_patched;
    bool is_surveyed;
    uint32_t runtimes;       /* once surveyed: see catalog_runtimes_of() */
    enum search_order order; /* once patched */
    void *kept;    /* the handle of a library that we have bound it to, and that it does not list */
    uint32_t name; /* its id in the trace, once a stack has led through it */
    uint32_t queued; /* for the search of dependencies */
    struct module *next_queued;
};

void module_init(struct module *module, const struct dl_phdr_info *info);

/* Sets only the symbols and segments, of a library whose file's header lies at its base. */
void module_from_link_map(struct module *module, const struct link_map *map);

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

/* Whether the loader has relocated it; `otherwise` if the object gives no way to tell. */
bool module_is_relocated(const struct module *module, bool otherwise);
