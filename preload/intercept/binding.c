/* Keeps the import slots in step with what is loaded. */
#include "preload/intercept/binding.h"

#include "preload/base/slow_path.h"
#include "preload/intercept/catalog_index.h"
#include "preload/session/config.h"

/* The value of modules->loads when every object was last found patched. */
static _Atomic uint64_t loads_seen;

/* Most processes never load a runtime, and are spared the catalog and the reading of slots. */
static void begin_wrapping(struct modules *modules)
{
    catalog_index_init();
    for (size_t i = 0; i < modules->count; i++)
        modules->items[i].is_patched = false;
}

static void start_locked(struct modules *modules, void *has_run)
{
    bool is_needed = config.options.hook_count;
    for (size_t i = 1; i < modules->startup_count && !is_needed; i++)
        is_needed = catalog_runtimes_of(&modules->items[i]);
    if (is_needed)
        begin_wrapping(modules);
    for (size_t i = 0; i < modules->startup_count; i++)
        imports_patch(modules, &modules->items[i],
                      i && *(const bool *)has_run ? PATCH_FRESH : PATCH_UNUSED);
    if (modules->count == modules->startup_count)
        atomic_store(&loads_seen, modules->loads);
}

void binding_start(bool has_run)
{
    modules_visit(start_locked, &has_run);
}

struct occasion {
    enum patching patching;
    uintptr_t loaded;       /* an address in the object that gives notice, or 0 */
    uint64_t awaited_loads; /* the loader has finished so many */
};

static void patch_new_locked(struct modules *modules, void *argument)
{
    const struct occasion *occasion = argument;
    /* While an opened object is initialised, the loader is held and has relocated everything. */
    const struct module *loaded = occasion->loaded ? modules_at(modules, occasion->loaded) : NULL;
    bool is_held = loaded && !module_is_startup(modules, loaded);
    for (size_t i = modules->startup_count; i < modules->count && !catalog_is_indexed(); i++)
        if (!modules->items[i].is_patched && catalog_runtimes_of(&modules->items[i]))
            begin_wrapping(modules);
    bool is_complete = true;
    for (size_t i = 0; i < modules->count; i++) {
        struct module *module = &modules->items[i];
        if (module->is_patched)
            continue;
        if (!is_held && !module_is_startup(modules, module) &&
            !module_is_relocated(module, modules->loads == occasion->awaited_loads)) {
            is_complete = false;
            continue;
        }
        imports_patch(modules, module, occasion->patching);
    }
    if (is_complete)
        atomic_store(&loads_seen, modules->loads);
}

static void patch_new_on_slow_path(void *occasion)
{
    modules_visit(patch_new_locked, occasion);
}

/* Returns the number of loads if some are new, and otherwise 0. */
static uint64_t new_loads(uint64_t (*count)(void))
{
    fork_gate_enter();
    uint64_t loads = count();
    fork_gate_leave();
    return loads == atomic_load(&loads_seen) ? 0 : loads;
}

void binding_note_load(uintptr_t address)
{
    if (new_loads(modules_loads))
        slow_path_run(patch_new_on_slow_path, &(struct occasion){PATCH_FRESH, address, 0});
}

void binding_catch_up(enum patching patching)
{
    uint64_t loads = new_loads(modules_loads_for_lookup);
    if (!loads)
        return;
    modules_await_loader();
    slow_path_run(patch_new_on_slow_path, &(struct occasion){patching, 0, loads});
}

bool binding_is_behind(void)
{
    return new_loads(modules_loads_gently);
}

void binding_catch_up_gently(void)
{
    if (modules_loads_gently() != atomic_load(&loads_seen))
        patch_new_on_slow_path(&(struct occasion){PATCH_IN_USE, 0, 0});
}
