/* The exports through which we learn that an object comes or goes. */
#include <dlfcn.h>
#include <unistd.h>

#include "preload/base/closing.h"
#include "preload/base/lifecycle.h"
#include "preload/base/slow_path.h"
#include "preload/call/timing.h"
#include "preload/intercept/binding.h"
#include "preload/intercept/catalog_index.h"
#include "preload/intercept/lazy.h"
#include "preload/loader/libc.h"
#include "preload/loader/next.h"
#include "preload/session/config.h"
#include "preload/stacks/interpreter.h"

/* Code lies before the dynamic section. */
static bool is_own_code(uintptr_t address)
{
    const struct link_map *own = link_map_own();
    return own && address >= own->l_addr && address < (uintptr_t)own->l_ld;
}

/*
 * The _init of an ordinary object calls this if anyone defines it: after the object's relocation,
 * and before its constructors. A program built with -pg may define it ahead of us.
 */
EXPORT void note_load(void) __asm__("__gmon_start__");

void note_load(void)
{
    uintptr_t address = (uintptr_t)__builtin_return_address(0);
    /* After our own _init comes our constructor, which knows whether others have run before it. */
    if (!lifecycle_has_started() && (!environ || is_own_code(address)))
        return;
    if (!lifecycle_enter())
        return;
    binding_note_load(address);
    interpreter_note_load();
}

struct departure {
    uintptr_t address;
    uintptr_t start; /* of a runtime's library */
    uintptr_t end;
    void *kept;
};

static void describe_locked(struct modules *modules, void *argument)
{
    struct departure *departure = argument;
    struct module *module = modules_at(modules, departure->address);
    if (!module || module_is_startup(modules, module))
        return;
    departure->kept = module->kept;
    module->kept = NULL;
    if (catalog_runtimes_of(module)) {
        departure->start = module->start;
        departure->end = module->end;
    }
}

static void depart_on_slow_path(void *argument)
{
    struct departure *departure = argument;
    modules_visit(describe_locked, departure);
    if (departure->end)
        timing_note_unload(departure->start, departure->end);
}

static void note_unload(uintptr_t address)
{
    modules_trust_loader();
    struct departure departure = {.address = address};
    if (config.options.device_time || atomic_load(&lazy_keeps_libraries))
        slow_path_run(depart_on_slow_path, &departure);
    if (departure.kept)
        ((int (*)(void *))libc_definition("dlclose"))(departure.kept);
}

/*
 * The last destructor of an ordinary object calls this, with an address of its own. Whether its
 * slot was bound to us or to libc also shows whether it was opened with RTLD_DEEPBIND.
 */
EXPORT void finalize(void *object) __asm__("__cxa_finalize");

void finalize(void *object)
{
    static _Atomic uintptr_t known;
    ((void (*)(void *))next_definition_once(&known, "__cxa_finalize"))(object);
    if (!lifecycle_has_started() || !lifecycle_enter())
        return;
    modules_note_leaving((uintptr_t)object);
    interpreter_note_leaving((uintptr_t)object);
    if (closing_is_own())
        note_unload((uintptr_t)object);
}

static void note_closed_on_slow_path(void *unused)
{
    modules_note_closed();
}

EXPORT int dlclose(void *handle)
{
    static _Atomic uintptr_t known;
    int (*real)(void *) = (int (*)(void *))next_definition_once(&known, "dlclose");
    if (!lifecycle_has_started() || !lifecycle_enter())
        return real(handle);
    binding_catch_up(PATCH_IN_USE);
    closing_begin();
    /* Another object may take the addresses, and stacks are walked without asking the loader. */
    atomic_fetch_add(&modules_closings, 1);
    modules_note_leaving(0);
    int result = real(handle);
    slow_path_run(note_closed_on_slow_path, NULL);
    atomic_fetch_add(&modules_closings, CLOSING_DONE - 1);
    closing_end();
    return result;
}
