/*
 * The dlsym() and dlvsym() hooks. glibc takes the scope of RTLD_DEFAULT and RTLD_NEXT from the
 * return address, so whatever we do not answer ourselves is handed on with a jump.
 */
#include <dlfcn.h>
#include <errno.h>

#include "preload/backstage.h"
#include "preload/binding.h"
#include "preload/config.h"
#include "preload/lifecycle.h"

/* The assembly jumps to `forward` if that is set, and otherwise returns `value`. */
struct answer {
    uintptr_t value;
    uintptr_t forward;
};

struct answer lookup_symbol(void *handle, const char *name, const char *version, uintptr_t caller);

struct question {
    const struct function *function;
    void *handle;
    const char *version;
    uintptr_t caller;
    uintptr_t found; /* by the real function, asked from our own frame */
    uintptr_t answer;
};

static uintptr_t find_for_caller(struct modules *modules, struct module *caller,
                                 const struct question *question)
{
    struct symbol_query query = sites_query(question->function);
    query.version = question->version;
    query.is_exact = question->version != NULL;
    if (question->found || !caller ||
        (question->handle != RTLD_NEXT && question->handle != RTLD_DEFAULT))
        return question->found;
    bool is_startup = module_is_startup(modules, caller);
    if (question->handle == RTLD_NEXT && is_startup)
        return modules_find_startup(modules, caller, &query);
    /* After the global scope, an opened object searches what it brought along. */
    uintptr_t address = is_startup ? 0 : modules_find_needed(modules, caller, &query);
    return question->handle == RTLD_NEXT && modules_at(modules, address) == caller ? 0 : address;
}

/* A loader asks its drivers for the very names that we wrap in it, and must get the drivers' own.
 */
static void answer_locked(struct modules *modules, void *argument)
{
    struct question *question = argument;
    struct module *caller = modules_at(modules, question->caller);
    uintptr_t real = find_for_caller(modules, caller, question);
    bool is_internal = caller && sites_are_in(caller, question->function->runtime);
    question->answer = is_internal ? real : sites_wrap(modules, question->function, real);
}

static void answer_backstage(void *question)
{
    modules_visit(answer_locked, question);
}

/* Only a lookup by version can land on one of our exports, and it must look past them. */
static bool finds_our_export(const struct question *question)
{
    const struct function *function = question->function;
    return question->version && function->version &&
           text_equals(question->version, function->version);
}

static struct answer answer(struct question *question, struct answer forward)
{
    const char *name = question->function->name;
    bool is_ours = question->handle == RTLD_NEXT && finds_our_export(question);
    if (question->handle != RTLD_NEXT)
        question->found = binding_real_lookup(question->handle, name, question->version);
    if (site_of_stub(question->found)) {
        is_ours = true;
        question->found = binding_real_lookup(RTLD_NEXT, name, question->version);
    }
    if (!question->found && !is_ours && question->handle != RTLD_NEXT &&
        question->handle != RTLD_DEFAULT)
        return forward;

    question->answer = question->found;
    backstage_run(answer_backstage, question);
    if (!question->answer && !is_ours)
        return forward;
    /* The last lookup decides what dlerror() says: none on success, the real cause otherwise. */
    if (!question->answer)
        return (struct answer){binding_real_lookup(RTLD_NEXT, name, question->version), 0};
    if (!question->found)
        binding_real_lookup(RTLD_DEFAULT, "dlerror", NULL);
    return (struct answer){question->answer, 0};
}

struct answer lookup_symbol(void *handle, const char *name, const char *version, uintptr_t caller)
{
    struct answer forward = {0, binding_real_function(version)};
    if (!lifecycle_has_started() || backstage_is_current())
        return forward;
    int saved_errno = errno;
    binding_catch_up();
    struct question question = {.function = sites_function_named(name),
                                .handle = handle,
                                .version = version,
                                .caller = caller};
    struct answer result = forward;
    if (question.function && (config.options.level != LEVEL_OFF || finds_our_export(&question)))
        result = answer(&question, forward);
    errno = saved_errno;
    return result;
}
