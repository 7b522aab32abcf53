/*
 * The dlsym() and dlvsym() hooks. glibc takes the scope of RTLD_DEFAULT and RTLD_NEXT from the
 * return address, so whatever we do not answer ourselves is handed on with a jump.
 */
#include <dlfcn.h>
#include <errno.h>

#include "preload/base/lifecycle.h"
#include "preload/base/slow_path.h"
#include "preload/intercept/binding.h"
#include "preload/intercept/targets.h"
#include "preload/loader/next.h"
#include "preload/loader/search.h"

/* The assembly jumps to `forward` if that is set, and otherwise returns `value`. */
struct answer {
    uintptr_t value;
    uintptr_t forward;
};

struct answer lookup_symbol(void *handle, const char *name, const char *version, uintptr_t caller);

struct lookup_question {
    void *handle;
    struct symbol_query query;
    uintptr_t caller;
    uintptr_t found; /* by the real function, asked from our own frame */
    uintptr_t stub;
};

/* What the real function would have found, had it been asked from the caller's frame. */
static uintptr_t find_for_caller(struct modules *modules, struct module *caller,
                                 const struct lookup_question *question)
{
    const struct symbol_query *query = &question->query;
    if (question->handle != RTLD_NEXT && question->handle != RTLD_DEFAULT)
        return question->found;
    uintptr_t local = modules_find_local(modules, caller, question->handle == RTLD_NEXT, query);
    if (question->handle == RTLD_DEFAULT)
        return !question->found || (local && caller->order == OWN_FIRST) ? local : question->found;
    if (!caller || !module_is_startup(modules, caller))
        return local;
    uintptr_t address = modules_find_startup(modules, caller, query);
    const struct module *global = modules_at(modules, question->found);
    return address || !global || module_is_startup(modules, global) ? address : question->found;
}

static void answer_locked(struct modules *modules, void *argument)
{
    struct lookup_question *question = argument;
    struct module *caller = modules_at(modules, question->caller);
    uintptr_t real = find_for_caller(modules, caller, question);
    uintptr_t stub = targets_wrap(modules, caller, ASKER_LOOKUP, question->query.name, real);
    question->stub = stub == real ? 0 : stub;
}

static void answer_on_slow_path(void *question)
{
    modules_visit_gently(answer_locked, question);
}

static uintptr_t stub_for(void *handle, const char *name, const char *version, uintptr_t caller)
{
    struct lookup_question question = {
        .handle = handle,
        .query = {.name = name, .hash = text_hash(name), .version = version, .is_exact = version},
        .caller = caller,
        .found = next_lookup(handle, name, version)};
    slow_path_run(answer_on_slow_path, &question);
    /* The last lookup decides what dlerror() says. */
    if (question.stub && !question.found)
        next_lookup(RTLD_DEFAULT, "dlerror", NULL);
    return question.stub;
}

struct answer lookup_symbol(void *handle, const char *name, const char *version, uintptr_t caller)
{
    struct answer forward = {0, next_lookup_function(version)};
    if (!lifecycle_has_started() || !lifecycle_enter())
        return forward;
    int saved_errno = errno;
    binding_catch_up(PATCH_FRESH);
    uintptr_t stub = targets_may_include(name) ? stub_for(handle, name, version, caller) : 0;
    errno = saved_errno;
    return stub ? (struct answer){stub, 0} : forward;
}
