/* Follows the objects' lists of what they need, in the loader's order. */
#include "preload/search.h"

#include <string.h>

#include "buffer/names.h"

static struct module *module_named(const struct modules *modules, const char *name)
{
    for (struct module *module = modules->items; module < modules->items + modules->count; module++)
        if (strcmp(module->soname, name) == 0 ||
            strcmp(file_name_of(module->path), file_name_of(name)) == 0)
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

/* Breadth first, starting with the module itself. */
uintptr_t modules_find_needed(const struct modules *modules, struct module *module,
                              const struct symbol_query *query)
{
    static uint32_t search;
    module->queued = ++search;
    module->next_queued = NULL;
    for (struct module *last = module; module; module = module->next_queued) {
        uintptr_t address = module == modules->self ? 0 : symbols_find(&module->symbols, query);
        if (address)
            return address;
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

uintptr_t modules_find_for(const struct modules *modules, struct module *caller,
                           const struct symbol_query *query)
{
    uintptr_t address = modules_find_startup(modules, NULL, query);
    if (address)
        return address;

    uintptr_t first = 0;
    size_t providers = 0;
    for (const struct module *module = modules->items + modules->startup_count;
         module < modules->items + modules->count; module++) {
        address = symbols_find(&module->symbols, query);
        if (address && module->scope == SCOPE_GLOBAL && (!caller || module < caller))
            return address;
        providers += address != 0;
        first = first ? first : address;
    }
    if (providers < 2)
        return first;
    address = caller ? modules_find_needed(modules, caller, query) : 0;
    if (!address)
        names_add(NAME_UNSEEN, CATEGORY_OTHER,
                  "a call could not be traced to one of several loaded copies of its runtime, and "
                  "went to the copy that was loaded first");
    return address ? address : first;
}
