/* Picks the row for a function, or the name under which it is timed without one. */
#include "preload/intercept/targets.h"

#include "buffer/names.h"
#include "dump/base/out.h"
#include "preload/intercept/catalog_index.h"
#include "preload/intercept/user_hooks.h"
#include "preload/options/glob.h"
#include "preload/stacks/autograd.h"

bool targets_may_include(const char *name)
{
    return catalog_is_indexed() &&
           (catalog_covers(name) || user_hooks_may_match(name) || autograd_row(name));
}

/* Null if the library has a version that we do not know, of a function that has changed before. */
static const struct function *row_for(const struct function *first, const struct module *library,
                                      uintptr_t real)
{
    if (!first || !library || !first->runtime->abi_follows_version)
        return first;
    const struct function *newest = first;
    bool is_stable = true;
    for (const struct function *row = first; row; row = catalog_next_version(row)) {
        struct symbol_query query = catalog_query(row);
        query.is_exact = true;
        if (symbols_find(&library->symbols, &query) == real)
            return row;
        is_stable &= row->arguments == first->arguments && row->stream == first->stream;
        newest = row;
    }
    return is_stable || !library->symbols.definitions ? newest : NULL;
}

/* A pattern matches symbols of every kind. */
static bool is_function(const struct module *library, const char *name)
{
    struct symbol_query query = symbol_query_for(name);
    return symbols_find(&library->symbols, &query);
}

/* Null unless the library defines both halves of the operator, which no name alone would show. */
static const struct function *operator_row(const struct runtime *runtime,
                                           const struct module *library, const char *name)
{
    const struct operator_rows *operators = runtime ? runtime->operators : NULL;
    if (!operators || !glob_matches(operators->pattern, name))
        return NULL;
    size_t length = strlen(name);
    size_t stem = length - LESSER(length, strlen(operators->suffix));
    bool plans = text_equals(name + stem, operators->suffix);
    OUT_STRING(other, NAME_MAX_LENGTH);
    out_bytes(&other, name, plans ? stem : length);
    out_text(&other, plans ? "" : operators->suffix);
    if (!is_function(library, out_string(&other)))
        return NULL;
    return plans ? &operators->plan : &operators->launch;
}

static uintptr_t wrap_labelled(const struct function *row, const char *api, const char *name,
                               uintptr_t real)
{
    OUT_STRING(label, NAME_MAX_LENGTH);
    out_format(&label, "%s %s", api, name);
    return sites_wrap(row, out_string(&label), real);
}

uintptr_t targets_wrap_as(const struct function *row, const struct runtime *runtime,
                          const char *name, uintptr_t real)
{
    return row && row->name ? sites_wrap(row, NULL, real)
                            : wrap_labelled(row, runtime->api, name, real);
}

/* A definition in the program itself forwards to a library's, and that is where we count it. */
uintptr_t targets_wrap(const struct modules *modules, const struct module *caller, enum asker asker,
                       const char *name, uintptr_t real)
{
    struct module *library = modules_at(modules, real);
    if (!library || library == modules->items || library == modules->self ||
        !module_has_segment(library, PT_LOAD, PF_X, real, UINTPTR_MAX))
        return real;
    const struct function *first = catalog_named(name, text_hash(name));
    if (!first && !is_function(library, name))
        return real;
    const struct function *row = row_for(first, library, real);
    bool is_hooked = user_hooks_match(modules, library, name);

    /* Another library's function of the same name may take other arguments. */
    const struct runtime *runtime = first ? first->runtime : catalog_runtime_by_pattern(name);
    const struct function *half = first ? NULL : operator_row(runtime, library, name);
    if (half) {
        row = half;
    } else if (runtime && runtime->api &&
               !(catalog_runtimes_of(library) & catalog_runtime_bit(runtime))) {
        runtime = NULL;
        row = NULL;
    }
    if (!is_hooked && autograd_row(name))
        return sites_wrap(autograd_row(name), NULL, real);
    if (!runtime || !runtime->api)
        return is_hooked ? wrap_labelled(row, module_stem(library).text, name, real) : real;

    /*
     * A runtime's use of its own functions is not the host's. And a loader asks its drivers for the
     * very names that we wrap in it, as a shim asks the real library, and must get their own.
     */
    if (asker == ASKER_IMPORT ? caller == library && !runtime->calls_itself_for_host
                              : caller && (runtime->has_drivers || is_function(caller, name)) &&
                                    sites_are_in(caller, runtime))
        return real;
    return targets_wrap_as(row, runtime, name, real);
}

uintptr_t targets_wrap_resolved(const struct modules *modules, const struct runtime *runtime,
                                const char *name, uintptr_t real)
{
    const struct function *row =
        row_for(catalog_named(name, text_hash(name)), modules_at(modules, real), real);
    return targets_wrap_as(row, runtime, name, real);
}
