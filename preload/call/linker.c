/* Answers what decoders ask of the dynamic linker. */
#include "preload/annotate/annotations.h"
#include "preload/base/closing.h"
#include "preload/base/demangle.h"
#include "preload/base/slow_path.h"
#include "preload/call/timing.h"
#include "preload/intercept/binding.h"
#include "preload/intercept/catalog_index.h"
#include "preload/intercept/targets.h"
#include "preload/loader/cupti_search.h"
#include "preload/session/control.h"

struct linker_request {
    void (*work)(struct modules *modules, void *request);
    const struct runtime *runtime;
    const struct function *row;
    const char *name;
    uintptr_t address;
};

static void request_on_slow_path(void *request)
{
    modules_visit_gently(((struct linker_request *)request)->work, request);
}

static uintptr_t ask(struct linker_request request)
{
    slow_path_run(request_on_slow_path, &request);
    return request.address;
}

static void wrap_locked(struct modules *modules, void *argument)
{
    struct linker_request *request = argument;
    request->address =
        targets_wrap_resolved(modules, request->runtime, request->name, request->address);
}

static uintptr_t wrap(const struct runtime *runtime, const char *name, uintptr_t real)
{
    return ask((struct linker_request){wrap_locked, runtime, NULL, name, real});
}

static void wrap_as_locked(struct modules *modules, void *argument)
{
    struct linker_request *request = argument;
    request->address =
        targets_wrap_as(request->row, request->runtime, request->name, request->address);
}

static uintptr_t wrap_as(const struct runtime *runtime, const struct function *row,
                         const char *name, uintptr_t real)
{
    return ask((struct linker_request){wrap_as_locked, runtime, row, name, real});
}

/* An extension lives in a driver, which leaves the core functions to the loader. */
static void sibling_locked(struct modules *modules, void *argument)
{
    struct linker_request *request = argument;
    struct symbol_query query = symbol_query_for(request->name);
    const struct module *owner = modules_at(modules, request->address);
    request->address = owner ? symbols_find(&owner->symbols, &query) : 0;
    const struct function *row = catalog_named(query.name, query.hash);
    for (size_t i = 1; row && row->runtime->has_drivers && i < modules->count && !request->address;
         i++)
        if (&modules->items[i] != modules->self)
            request->address = symbols_find(&modules->items[i].symbols, &query);
}

static uintptr_t sibling(uintptr_t real, const char *name)
{
    return ask((struct linker_request){sibling_locked, NULL, NULL, name, real});
}

static void while_loaded(uintptr_t real, const char *name, void (*work)(void *), void *argument)
{
    if (!closing_hold_off())
        return;
    if (sibling(real, name) == real)
        work(argument);
    closing_allow();
}

static bool is_paused(void)
{
    return !SWITCHES->is_on;
}

const struct linker binding_linker = {.wrap = wrap,
                                      .wrap_as = wrap_as,
                                      .sibling = sibling,
                                      .while_loaded = while_loaded,
                                      .name_kernel = demangle_and_add,
                                      .note_captures = control_note_captures,
                                      .open_cupti = cupti_search_open,
                                      .is_paused = is_paused,
                                      .drain_first = timing_drain_first,
                                      .annotator = &annotator};
