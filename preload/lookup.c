/*
 * The dlsym() and dlvsym() hooks. glibc takes the scope of RTLD_DEFAULT and RTLD_NEXT from the
 * return address, so whatever we do not answer ourselves is handed on with a jump.
 */
#include <dlfcn.h>
#include <errno.h>

#include "preload/backstage.h"
#include "preload/binding.h"
#include "preload/catalog_index.h"
#include "preload/config.h"
#include "preload/lifecycle.h"
#include "preload/next.h"
#include "preload/search.h"
#include "preload/targets.h"

/* The assembly jumps to `forward` if that is set, and otherwise returns `value`. */
struct answer {
    uintptr_t value;
    uintptr_t forward;
};

struct answer lookup_symbol(void *handle, const char *name, const char *version, uintptr_t caller);

struct question {
    void *handle;
    struct symbol_query query;
    uintptr_t caller;
    uintptr_t found;   /* by the real function, asked from our own frame and past our exports */
    bool meets_export; /* handed on, the lookup would end at one of our exports */
    uintptr_t answer;
};

/* What the real function would have found, had it been asked from the caller's frame. */
static uintptr_t find_for_caller(struct modules *modules, struct module *caller,
                                 const struct question *question)
{
    const struct symbol_query *query = &question->query;
    if (question->handle != RTLD_NEXT && (question->found || question->handle != RTLD_DEFAULT))
        return question->found;
    if (!caller)
        return 0;
    /* After the global scope, an opened object searches what it brought along. */
    if (!module_is_startup(modules, caller)) {
        uintptr_t address = modules_find_needed(modules, caller, query);
        return question->handle == RTLD_NEXT && modules_at(modules, address) == caller ? 0
                                                                                       : address;
    }
    if (question->handle == RTLD_DEFAULT)
        return 0;
    uintptr_t address = modules_find_startup(modules, caller, query);
    const struct module *global = modules_at(modules, question->found);
    return address || !global || module_is_startup(modules, global) ? address : question->found;
}

static bool is_our_export(const struct symbol_query *query)
{
    const struct function *row = catalog_named(query->name, query->hash);
    for (; row; row = catalog_next_version(row))
        if (row->is_exported &&
            (query->version && row->version ? text_equals(query->version, row->version)
                                            : query->version == row->version))
            return true;
    return false;
}

static void answer_locked(struct modules *modules, void *argument)
{
    struct question *question = argument;
    struct module *caller = modules_at(modules, question->caller);
    if (question->handle == RTLD_NEXT)
        question->meets_export =
            caller && caller < modules->self && is_our_export(&question->query);
    uintptr_t real = find_for_caller(modules, caller, question);
    question->answer = targets_wrap(modules, caller, ASKER_LOOKUP, question->query.name, real);
    if (question->answer == real && !question->meets_export)
        question->answer = 0;
}

static void answer_backstage(void *question)
{
    modules_visit(answer_locked, question);
}

static struct answer answer(struct question *question, struct answer forward)
{
    const char *name = question->query.name;
    const char *version = question->query.version;
    question->found = next_lookup(question->handle, name, version);
    if (site_of_stub(question->found)) {
        question->meets_export = true;
        question->found = next_lookup(RTLD_NEXT, name, version);
    }
    backstage_run(answer_backstage, question);
    if (!question->answer && !question->meets_export)
        return forward;
    /* The last lookup decides what dlerror() says: none on success, the real cause otherwise. */
    if (!question->answer)
        return (struct answer){next_lookup(RTLD_NEXT, name, version), 0};
    if (!question->found)
        next_lookup(RTLD_DEFAULT, "dlerror", NULL);
    return (struct answer){question->answer, 0};
}

struct answer lookup_symbol(void *handle, const char *name, const char *version, uintptr_t caller)
{
    struct answer forward = {0, next_lookup_function(version)};
    if (!lifecycle_has_started() || backstage_is_current())
        return forward;
    int saved_errno = errno;
    binding_catch_up();
    struct question question = {
        .handle = handle,
        .query = {.name = name, .hash = text_hash(name), .version = version, .is_exact = version},
        .caller = caller};
    struct answer result = forward;
    if (config.options.level != LEVEL_OFF ? targets_may_include(name)
                                          : is_our_export(&question.query))
        result = answer(&question, forward);
    errno = saved_errno;
    return result;
}
