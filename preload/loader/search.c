/* Follows the objects' lists of what they need, in the loader's order. */
#include "preload/loader/search.h"

#include <string.h>

static bool is_named(const struct module *module, const char *name)
{
    return strcmp(module->soname, name) == 0 ||
           strcmp(file_name_of(module->path), file_name_of(name)) == 0;
}

static struct module *module_named(const struct modules *modules, const char *name)
{
    for (struct module *module = modules->items; module < modules->items + modules->count; module++)
        if (is_named(module, name))
            return module;
    return NULL;
}

/* The next object that `module` needs, going by the cursor `entry`, or null after the last. */
static struct module *next_needed(const struct modules *modules, const struct module *module,
                                  const ElfW(Dyn) * *entry)
{
    while (*entry && (*entry)->d_tag != DT_NULL) {
        const ElfW(Dyn) *at = (*entry)++;
        struct module *needed =
            at->d_tag == DT_NEEDED ? module_named(modules, module->symbols.strings + at->d_un.d_val)
                                   : NULL;
        if (needed)
            return needed;
    }
    return NULL;
}

/* The program and the preloads come first, then all that they need, then what was opened later. */
size_t modules_count_startup(const struct modules *modules)
{
    const struct module *last = modules->self;
    for (const struct module *module = modules->items; module <= last; module++) {
        const ElfW(Dyn) *entry = module->symbols.dynamic;
        for (const struct module *needed; (needed = next_needed(modules, module, &entry));)
            last = GREATER(last, needed);
    }
    return (size_t)(last - modules->items) + 1;
}

uintptr_t modules_find_startup(const struct modules *modules, const struct module *after,
                               const struct symbol_query *query)
{
    uintptr_t address = 0;
    for (const struct module *module = after ? after + 1 : modules->items;
         !address && module_is_startup(modules, module); module++)
        address = module == modules->self ? 0 : symbols_find(&module->symbols, query);
    return address;
}

static bool needs(const struct module *module, const struct module *other)
{
    for (const ElfW(Dyn) *entry = module->symbols.dynamic; entry && entry->d_tag; entry++)
        if (entry->d_tag == DT_NEEDED &&
            is_named(other, module->symbols.strings + entry->d_un.d_val))
            return true;
    return false;
}

/* The object that dlopen() was asked for. Each comes before those that it brought along. */
static struct module *opened_for(const struct modules *modules, struct module *module)
{
    for (struct module *earlier = module - 1; !module_is_startup(modules, earlier); earlier--)
        if (needs(earlier, module))
            module = earlier;
    return module;
}

/* Breadth first. */
uintptr_t modules_find_local(const struct modules *modules, struct module *caller, bool is_after,
                             const struct symbol_query *query)
{
    static uint32_t search;
    if (!caller || module_is_startup(modules, caller))
        return 0;
    struct module *module = opened_for(modules, caller);
    module->queued = ++search;
    module->next_queued = NULL;
    for (struct module *last = module; module; module = module->next_queued) {
        uintptr_t address =
            is_after || module == modules->self ? 0 : symbols_find(&module->symbols, query);
        if (address)
            return address;
        is_after &= module != caller;
        const ElfW(Dyn) *entry = module->symbols.dynamic;
        for (struct module *needed; (needed = next_needed(modules, module, &entry));) {
            if (needed->queued == search)
                continue;
            needed->queued = search;
            needed->next_queued = NULL;
            last = last->next_queued = needed;
        }
    }
    return 0;
}
