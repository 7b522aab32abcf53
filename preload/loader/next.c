/* Walks the loader's own list, which needs neither its lock nor our start. */
#include "preload/loader/next.h"

#include "preload/loader/symbols.h"

/* Weak, so that the library does not list the loader as needed. */
#pragma weak _r_debug

const struct link_map *link_map_first(void)
{
    return _r_debug.r_map;
}

const struct link_map *link_map_own(void)
{
    const struct link_map *map = link_map_first();
    while (map && map->l_ld != _DYNAMIC)
        map = map->l_next;
    return map;
}

bool link_map_is_changing(void)
{
    return _r_debug.r_state != RT_CONSISTENT;
}

uintptr_t link_map_find(const struct link_map *map, const char *name)
{
    struct symbol_query query = symbol_query_for(name);
    uintptr_t address = 0;
    for (; map && !address; map = map->l_next) {
        struct symbols symbols;
        symbols_init(&symbols, map->l_addr, map->l_ld);
        address = symbols_find(&symbols, &query);
    }
    return address;
}

/*
 * dlvsym(RTLD_NEXT) would skip another preload's definition, which has no version. A sanitizer may
 * call dlsym() before its interceptors work, and intercepts nothing here.
 */
uintptr_t next_definition(const char *name)
{
    const struct link_map *own = link_map_own();
    return own ? link_map_find(own->l_next, name) : 0;
}

uintptr_t next_definition_once(_Atomic uintptr_t *known, const char *name)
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

uintptr_t next_lookup(void *handle, const char *name, const char *version)
{
    typedef void *lookup(void *handle, const char *name, const char *version);
    /* Through a volatile, so that this is no tail call: RTLD_NEXT must start from our library. */
    void *volatile found = ((lookup *)next_lookup_function(version))(handle, name, version);
    return (uintptr_t)found;
}
