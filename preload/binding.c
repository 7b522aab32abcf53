/* Keeps the sites and import slots in step with what is loaded. */
#include "preload/binding.h"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "preload/backstage.h"
#include "preload/catalog_index.h"
#include "preload/config.h"
#include "preload/imports.h"
#include "preload/next.h"
#include "preload/search.h"
#include "preload/targets.h"

#define PROBE_LIMIT 32
#define KEEP_LIMIT 8

/* The value of modules->loads when every object was last looked at. */
static _Atomic uint64_t loads_seen;
static bool is_runtime_loaded;

static void patch_from(struct modules *modules, size_t first, size_t end, enum patching patching)
{
    for (size_t i = first; i < end; i++)
        if (!modules->items[i].patched_at)
            imports_patch(modules, &modules->items[i], is_runtime_loaded ? patching : PATCH_PROBES);
}

/* libc's constructor sets `environ`. In glibc before 2.34, libpthread takes the first place from
 * us. */
static void start_locked(struct modules *modules, void *next_exit)
{
    struct symbol_query query = symbol_query_for("_exit");
    *(uintptr_t *)next_exit = modules_find_startup(modules, modules->self, &query);
    is_runtime_loaded = sites_bind_startup(modules) || config.options.hook_count;
    patch_from(modules, 0, 1, PATCH_UNUSED);
    patch_from(modules, 1, modules->startup_count, environ ? PATCH_FRESH : PATCH_UNUSED);
    if (modules->count == modules->startup_count)
        atomic_store(&loads_seen, modules->loads);
}

uintptr_t binding_start(void)
{
    uintptr_t next_exit = 0;
    catalog_index_init();
    modules_visit(start_locked, &next_exit);
    return next_exit;
}

/* For each runtime that was opened late: a function of its library, and whether that is global. */
struct survey {
    uint64_t loads;
    bool is_current;
    size_t count;
    struct {
        const struct function *function;
        uintptr_t address;
        bool is_global;
    } probes[PROBE_LIMIT];
    size_t keep_count;
    const char *to_keep[KEEP_LIMIT];
};

/* New objects are at the end of the list, and there are no more of them than there were loads. */
static size_t first_new(const struct modules *modules)
{
    uint64_t added = modules->loads - atomic_load(&loads_seen);
    return modules->count - LESSER(added, modules->count - modules->startup_count);
}

static void survey_locked(struct modules *modules, void *argument)
{
    struct survey *survey = argument;
    survey->loads = modules->loads;
    for (size_t i = modules->startup_count; i < modules->count && survey->count < PROBE_LIMIT;
         i++) {
        struct module *module = &modules->items[i];
        if (i < first_new(modules) && module->is_no_runtime)
            continue;
        uintptr_t *address = &survey->probes[survey->count].address;
        const struct function *function = catalog_defined_by(&module->symbols, NULL, address);
        module->is_no_runtime = !function;
        if (function)
            survey->probes[survey->count++].function = function;
    }
}

static void catch_up_locked(struct modules *modules, void *argument)
{
    struct survey *survey = argument;
    survey->is_current = modules->loads == survey->loads;
    if (!survey->is_current)
        return;
    for (size_t i = 0; i < survey->count; i++) {
        struct module *module = modules_at(modules, survey->probes[i].address);
        if (module)
            module->scope = survey->probes[i].is_global ? SCOPE_GLOBAL : SCOPE_LOCAL;
    }
    bool is_first_runtime = !is_runtime_loaded && survey->count;
    is_runtime_loaded |= is_first_runtime;
    patch_from(modules, is_first_runtime ? 0 : first_new(modules), modules->count, PATCH_FRESH);
    for (size_t i = 0; i < modules->count && survey->keep_count < KEEP_LIMIT; i++) {
        if (modules->items[i].is_to_be_kept)
            survey->to_keep[survey->keep_count++] = modules->items[i].path;
        modules->items[i].is_to_be_kept = false;
    }
    atomic_store(&loads_seen, modules->loads);
}

static void survey_backstage(void *survey)
{
    modules_visit(survey_locked, survey);
}

static void catch_up_backstage(void *survey)
{
    modules_visit(catch_up_locked, survey);
}

static uintptr_t lookup_global(const char *name)
{
    uintptr_t found = next_lookup((void *)(uintptr_t)modules_first_link_map(), name, NULL);
    return site_of_stub(found) ? next_lookup(RTLD_NEXT, name, NULL) : found;
}

void binding_catch_up(void)
{
    fork_gate_enter();
    bool is_current = modules_loads() == atomic_load(&loads_seen);
    fork_gate_leave();
    for (int attempt = 0; !is_current && attempt < 8; attempt++) {
        struct survey survey = {0};
        backstage_run(survey_backstage, &survey);
        modules_await_loader();
        for (size_t i = 0; i < survey.count; i++)
            survey.probes[i].is_global =
                lookup_global(survey.probes[i].function->name) == survey.probes[i].address;
        backstage_run(catch_up_backstage, &survey);
        for (size_t i = 0; i < survey.keep_count; i++)
            (void)dlopen(survey.to_keep[i], RTLD_NOLOAD | RTLD_LAZY);
        is_current = survey.is_current;
    }
}

static void catch_up_gently_locked(struct modules *modules, void *seen)
{
    bool is_complete = true;
    for (size_t i = first_new(modules); i < modules->count; i++) {
        struct module *module = &modules->items[i];
        if (!module->patched_at && module_is_relocated(module))
            imports_patch(modules, module, PATCH_IN_USE);
        is_complete &= module->patched_at != 0;
    }
    if (is_complete)
        atomic_store((_Atomic uint64_t *)seen, modules->loads);
}

void binding_catch_up_gently(void)
{
    static _Atomic uint64_t seen;
    if (modules_lock_is_doubtful)
        return;
    uint64_t loads = modules_loads();
    if (loads != atomic_load(&loads_seen) && loads != atomic_load(&seen))
        modules_visit(catch_up_gently_locked, &seen);
}

static THREAD_LOCAL int32_t absent_status;

static intptr_t answer_for_absent(void)
{
    return absent_status;
}

struct choice {
    const struct function *function;
    uintptr_t caller;
    uintptr_t target;
};

/* The caller is running, so it has been relocated; its later calls need not come this way. */
static void choose_locked(struct modules *modules, void *argument)
{
    struct choice *choice = argument;
    struct module *caller = modules_at(modules, choice->caller);
    struct symbol_query query = catalog_query(choice->function);
    choice->target = targets_wrap(modules, NULL, ASKER_IMPORT, query.name,
                                  modules_find_for(modules, caller, &query));
    /*
     * Our plain export has satisfied a weak reference, or a dlopen() that would have failed. The
     * caller may go on to others, so its slots stay as they are.
     */
    const struct function *function = choice->function;
    if (!choice->target && !function->version) {
        absent_status =
            function->status == STATUS_RETURNED ? function->runtime->not_initialized : 0;
        choice->target = (uintptr_t)answer_for_absent;
        return;
    }
    if (caller && caller->patched_at != modules->loads)
        imports_patch(modules, caller, PATCH_FRESH);
}

struct site *binding_choose(const struct site *export, uintptr_t caller, uintptr_t *real)
{
    struct choice choice = {&catalog[export - sites], caller, 0};
    modules_visit(choose_locked, &choice);
    if (!choice.target) {
        /* The loader would have ended the program here in the same way. */
        log_line(LOG_QUIET, "%s: symbol lookup error: undefined symbol: %s", config.program,
                 choice.function->name);
        syscall(SYS_exit_group, 127);
    }
    *real = choice.target;
    return site_of_stub(choice.target);
}
