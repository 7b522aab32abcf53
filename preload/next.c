/* Walks the loader's own list, which needs neither its lock nor our start. */
#include "preload/next.h"

#include "preload/modules.h"

/*
 * dlvsym(RTLD_NEXT) would skip another preload's definition, which has no version. A sanitizer may
 * call dlsym() before its interceptors work, and intercepts nothing here.
 */
uintptr_t next_definition(const char *name)
{
    struct symbol_query query = symbol_query_for(name);
    uintptr_t address = 0;
    for (const struct link_map *map = modules_own_link_map()->l_next; map && !address;
         map = map->l_next) {
        struct symbols symbols;
        symbols_init(&symbols, map->l_addr, map->l_ld);
        address = symbols_find(&symbols, &query);
    }
    return address;
}

static uintptr_t next_definition_once(_Atomic uintptr_t *known, const char *name)
{
    if (!atomic_load(known))
        atomic_store(known, next_definition(name));
    return atomic_load(known);
}

uintptr_t next_lookup_function(const char *version)
{
    static _Atomic uintptr_t known[2];
    return next_definition_once(&known[version != NULL], version ? "dlvsym" : "dlsym");
}

uintptr_t next_close_function(void)
{
    static _Atomic uintptr_t known;
    return next_definition_once(&known, "dlclose");
}

uintptr_t next_lookup(void *handle, const char *name, const char *version)
{
    typedef void *lookup(void *handle, const char *name, const char *version);
    /* Through a volatile, so that this is no tail call: RTLD_NEXT must start from our library. */
    void *volatile found = ((lookup *)next_lookup_function(version))(handle, name, version);
    return (uintptr_t)found;
}
