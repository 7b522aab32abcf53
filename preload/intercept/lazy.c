/* The host's vector registers are live until the slow path, so nothing here uses them. */
#include "preload/intercept/lazy.h"

#include <dlfcn.h>

#include "preload/base/lifecycle.h"
#include "preload/base/slow_path.h"
#include "preload/intercept/imports.h"
#include "preload/intercept/targets.h"
#include "preload/loader/next.h"
#include "preload/loader/search.h"
#include "preload/loader/slots.h"

/* The word of a module's global offset table through which its unbound slots reach the loader. */
#define RESOLVER_AT 2

/* In assembly. It calls lazy_bind(), and goes on to the result, or else to `lazy_loader`. */
void lazy_entry(void);
uintptr_t lazy_bind(const struct link_map *map, size_t number);
uintptr_t lazy_loader;

_Atomic bool lazy_keeps_libraries;

static uintptr_t *resolver_of(const struct module *module)
{
    uintptr_t table = (uintptr_t)symbols_pointer(&module->symbols, DT_PLTGOT);
    return table ? (uintptr_t *)table + RESOLVER_AT : NULL;
}

bool lazy_is_used_by(const struct module *module)
{
    return resolver_of(module) && *resolver_of(module);
}

bool lazy_take_over(const struct module *module)
{
    if (!lazy_is_used_by(module))
        return true;
    uintptr_t *resolver = resolver_of(module);
    lazy_loader = lazy_loader ? lazy_loader : *resolver;
    return *resolver == (uintptr_t)lazy_entry ||
           (*resolver == lazy_loader && slot_write(module, resolver, (uintptr_t)lazy_entry));
}

struct binding {
    const struct link_map *map;
    struct slot slot;
    struct symbol_query query;
    bool is_settled;
    bool has_asked; /* the loader, which alone knows what was opened with RTLD_GLOBAL */
    uintptr_t global;
    const char *to_keep;
    void *kept;
    uintptr_t stub;
};

/* Whether a library that may be global competes with `local`. One that we keep is known to be. */
static bool has_rival(const struct modules *modules, const struct module *caller,
                      struct binding *binding, uintptr_t local)
{
    size_t rivals = 0;
    const struct link_map *kept = caller->kept;
    for (size_t i = modules->startup_count; i < modules->count; i++) {
        const struct module *module = &modules->items[i];
        uintptr_t address = symbols_find(&module->symbols, &binding->query);
        if (address && kept && kept->l_ld == module->symbols.dynamic)
            binding->global = address;
        else
            rivals += address && address != local;
    }
    return rivals;
}

static void settle_locked(struct modules *modules, void *argument)
{
    struct binding *binding = argument;
    struct module *caller = modules_at(modules, (uintptr_t)binding->map->l_ld);
    binding->is_settled = true;
    if (!caller)
        return;
    uintptr_t local = modules_find_local(modules, caller, false, &binding->query);
    uintptr_t global = modules_find_startup(modules, NULL, &binding->query);
    if (!global && !(local && caller->order == OWN_FIRST)) {
        binding->is_settled = binding->has_asked || !has_rival(modules, caller, binding, local);
        const struct module *owner = modules_at(modules, binding->global);
        global = owner ? symbols_find(&owner->symbols, &binding->query) : 0;
    }
    if (!binding->is_settled)
        return;
    uintptr_t real = !global || (local && caller->order == OWN_FIRST) ? local : global;
    uintptr_t stub = targets_wrap(modules, caller, ASKER_IMPORT, binding->query.name, real);
    if (caller->order == ORDER_NOT_KNOWN && local && real != local) {
        if (stub != real || modules_at(modules, local) != caller)
            imports_note_unseen(caller, "makes to one of several loaded copies of a library");
        return;
    }
    if (stub == real || !slot_write(caller, binding->slot.address, stub))
        return;
    binding->stub = stub;
    const struct module *provider = modules_at(modules, real);
    if (binding->has_asked && real != local && !module_is_startup(modules, provider))
        binding->to_keep = provider->path;
}

static void keep_locked(struct modules *modules, void *argument)
{
    struct binding *binding = argument;
    struct module *caller = modules_at(modules, (uintptr_t)binding->map->l_ld);
    if (caller && !caller->kept)
        caller->kept = binding->kept;
    atomic_store(&lazy_keeps_libraries, true);
}

static void ask_loader(struct binding *binding)
{
    void *program = (void *)(uintptr_t)link_map_first();
    const struct symbol_query *query = &binding->query;
    binding->global = query->version ? next_lookup(program, query->name, query->version) : 0;
    if (!binding->global)
        binding->global = next_lookup(program, query->name, NULL);
    if (!binding->global)
        next_lookup(program, "dlerror", NULL); /* leaves no error of ours behind */
    binding->has_asked = true;
}

static void bind_slot(struct binding *binding, size_t number)
{
    struct symbols symbols;
    symbols_init(&symbols, binding->map->l_addr, binding->map->l_ld);
    binding->slot = slot_of_call(&symbols, number);
    binding->query = slot_query(&symbols, &binding->slot);
    if (!targets_may_include(binding->query.name))
        return;
    lifecycle_ensure_started();
    modules_visit_gently(settle_locked, binding);
    if (binding->is_settled)
        return;
    ask_loader(binding);
    modules_visit_gently(settle_locked, binding);
    /* The loader keeps a library loaded for whoever it binds to it. Here that falls to us. */
    if (binding->to_keep && (binding->kept = dlopen(binding->to_keep, RTLD_NOLOAD | RTLD_LAZY)))
        modules_visit_gently(keep_locked, binding);
}

/* Small enough to be made without memset(). */
struct lazy_request {
    const struct link_map *map;
    size_t number;
    uintptr_t stub;
};

static void request_on_slow_path(void *argument)
{
    struct lazy_request *request = argument;
    struct binding binding = {.map = request->map};
    bind_slot(&binding, request->number);
    request->stub = binding.stub;
}

uintptr_t lazy_bind(const struct link_map *map, size_t number)
{
    struct lazy_request request = {map, number, 0};
    slow_path_run(request_on_slow_path, &request);
    return request.stub;
}
