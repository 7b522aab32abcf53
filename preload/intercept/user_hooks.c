/* Matches the HOOK option's patterns, and keeps them off what cannot be wrapped. */
#include "preload/intercept/user_hooks.h"

#include "buffer/names.h"
#include "preload/options/glob.h"
#include "preload/session/config.h"
#include "preload/session/job.h"

#define REFUSED_SHOWN 16

static bool has_matched[HOOK_LIMIT];
static char refused_storage[1024];
static struct out refused = {
    .data = refused_storage, .capacity = sizeof(refused_storage) - 1, .fd = -1};
static size_t refused_count;

/*
 * They return twice or never, switch stacks, go by who called them, or must keep every register.
 * Sanitizers and other preloads define them too. Leading underscores are left out.
 */
static const char *const unsafe_names[] = {
    "*setjmp",
    "*longjmp",
    "longjmp_chk",
    "fork",
    "vfork",
    "Fork",
    "clone",
    "daemon",
    "forkpty",
    "[gs]etcontext",
    "U*_getcontext",
    "unw_getcontext",
    "swapcontext",
    "makecontext",
    "dlopen",
    "dlmopen",
    "dlsym",
    "dlvsym",
    "dl_*",
    "backtrace",
    "Unwind_*",
    "cxa_*throw",
    "g[cx][cx]_personality_*",
    "ITM_beginTransaction",
    "tls_get_addr*",
    "mcount",
    "fentry__",
    "cyg_profile_*",
    "morestack*",
    "stack_chk_fail*",
    "libc_start_main",
    "exit",
    "Exit",
    "quick_exit",
    "pthread_exit",
    "thrd_exit",
};

bool user_hooks_may_match(const char *name)
{
    const struct options *options = &config.options;
    for (size_t i = 0; i < options->hook_count; i++)
        if (glob_matches(options->hook_text + options->hooks[i].function, name))
            return true;
    return false;
}

static bool is_unsafe(const struct modules *modules, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(unsafe_names); i++)
        if (glob_matches(unsafe_names[i], name + strspn(name, "_")))
            return true;
    return symbols_imports(&modules->self->symbols, name);
}

/* For libblas.so.3, people also write libblas.so and libblas. */
static bool is_named(const struct module *library, const char *pattern)
{
    struct stem stem = module_stem(library);
    OUT_STRING(unnumbered, sizeof(stem.text) + sizeof(".so"));
    out_format(&unnumbered, "%s.so", stem.text);
    return glob_matches(pattern, library->soname) || glob_matches(pattern, library->path) ||
           glob_matches(pattern, file_name_of(library->path)) || glob_matches(pattern, stem.text) ||
           glob_matches(pattern, out_string(&unnumbered));
}

static void note_refused(const char *name)
{
    OUT_STRING(listed, NAME_MAX_LENGTH);
    out_format(&listed, " %s,", name);
    if (strstr(out_string(&refused), out_string(&listed)))
        return;
    if (refused_count++ < REFUSED_SHOWN)
        out_text(&refused, listed.data);
}

bool user_hooks_match(const struct modules *modules, const struct module *library, const char *name)
{
    const struct options *options = &config.options;
    bool matches = false;
    for (size_t i = 0; i < options->hook_count && library != modules->items; i++)
        if (glob_matches(options->hook_text + options->hooks[i].function, name) &&
            is_named(library, options->hook_text + options->hooks[i].library))
            matches = has_matched[i] = true;
    if (!matches || !is_unsafe(modules, name))
        return matches;
    note_refused(name);
    return false;
}

static void report(struct out *sentence, bool aloud)
{
    if (aloud)
        log_line(LOG_WARN, "%s", out_string(sentence));
    names_add(NAME_UNSEEN, CATEGORY_OTHER, out_string(sentence));
}

/* Every process of a job inherits the option, and most are helpers that match nothing. */
void user_hooks_report(bool has_trace)
{
    const struct options *options = &config.options;
    bool aloud = !job_is_forked_copy();
    if (!has_trace && !(aloud && job_ends_without_trace()))
        return;
    log_complaint();
    bool has_unmatched = memchr(has_matched, false, options->hook_count) && !job_was_launcher();
    if (!refused_count && !has_unmatched)
        return;
    /* The summary of `acceltap run` shows what a trace lists as unseen. */
    aloud = aloud && !(has_trace && options->finisher);
    if (refused_count) {
        OUT_STRING(sentence, 2048);
        out_format(&sentence, OPTION_PREFIX "HOOK refused%s %swhich cannot be wrapped safely",
                   out_string(&refused), refused_count > REFUSED_SHOWN ? "and more, " : "");
        report(&sentence, aloud);
    }
    for (size_t i = 0; has_unmatched && i < options->hook_count; i++) {
        OUT_STRING(sentence, 2048);
        out_format(&sentence,
                   OPTION_PREFIX
                   "HOOK pattern %s:%s matched nothing that %s was seen to import or look up",
                   options->hook_text + options->hooks[i].library,
                   options->hook_text + options->hooks[i].function, config.program);
        if (!has_matched[i])
            report(&sentence, aloud);
    }
}
