/* Matches the HOOK option's patterns, and keeps them off what cannot be wrapped. */
#include "preload/user_hooks.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "buffer/names.h"
#include "dump/files.h"
#include "preload/config.h"
#include "preload/glob.h"

#define REFUSED_SHOWN 16

static bool has_matched[HOOK_LIMIT];
static char refused_storage[1024];
static struct out refused = {
    .data = refused_storage, .capacity = sizeof(refused_storage) - 1, .fd = -1};
static size_t refused_count;

/* They return twice or never, switch stacks, or go by who called them. */
static const char *const unsafe_names[] = {
    "*setjmp*",
    "*longjmp*",
    "*vfork",
    "*fork",
    "_Fork",
    "*clone",
    "*[gs]etcontext",
    "swapcontext",
    "makecontext",
    "dl*",
    "_dl_*",
    "_Unwind_*",
    "__cxa_*throw",
    "__tls_get_addr*",
    "*mcount",
    "__fentry__",
    "__cyg_profile_*",
    "__libc_start_main",
    "*exit",
    "_Exit",
    "__stack_chk_fail*",
    "backtrace",
    "__morestack*",
    "__gxx_personality*",
    "__gcc_personality*",
};

bool user_hooks_may_match(const char *name)
{
    const struct options *options = &config.options;
    for (size_t i = 0; i < options->hook_count; i++)
        if (glob_matches(options->hook_text + options->hooks[i].function, name))
            return true;
    return false;
}

/* The list is of the C and C++ runtimes' names: another library's `foo_exit` is harmless. */
static bool is_unsafe(const struct modules *modules, const struct module *library, const char *name)
{
    static const char *const system_libraries[] = {"libc.so*",  "libdl.so*",  "libpthread.so*",
                                                   "ld-linux*", "libgcc_s*",  "libstdc++*",
                                                   "libc++*",   "libunwind*", "lib?san.so*"};
    bool is_system = false;
    for (size_t i = 0; i < COUNT_OF(system_libraries); i++)
        is_system |= glob_matches(system_libraries[i], library->soname);
    for (size_t i = 0; is_system && i < COUNT_OF(unsafe_names); i++)
        if (glob_matches(unsafe_names[i], name))
            return true;
    return symbols_imports(&modules->self->symbols, name);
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
    const char *slash = strrchr(library->path, '/');
    bool matches = false;
    for (size_t i = 0; i < options->hook_count && library != modules->items; i++) {
        const char *pattern = options->hook_text + options->hooks[i].library;
        if (glob_matches(options->hook_text + options->hooks[i].function, name) &&
            (glob_matches(pattern, library->soname) || glob_matches(pattern, library->path) ||
             (slash && glob_matches(pattern, slash + 1)) ||
             glob_matches(pattern, module_stem(library).text)))
            matches = has_matched[i] = true;
    }
    if (!matches || !is_unsafe(modules, library, name))
        return matches;
    note_refused(name);
    return false;
}

/*
 * Every helper process of a job inherits the option, and matches nothing. So a process without a
 * trace speaks only if it is the whole job: no child of its own, and no profiled parent.
 */
static bool is_whole_job(void)
{
    struct rusage children;
    if (getrusage(RUSAGE_CHILDREN, &children) == 0 && children.ru_maxrss)
        return false;
    OUT_STRING(path, 64);
    out_format(&path, "/proc/%d/maps", getppid());
    int fd = open(out_string(&path), O_RDONLY | O_CLOEXEC);
    char *maps = fd < 0 ? NULL : pages_map(4 * MIB);
    ssize_t size = maps ? file_read(fd, maps, 4 * MIB - 1, 0) : 0;
    bool parent_is_profiled = size > 0 && strstr(maps, "libacceltap");
    pages_unmap(maps, 4 * MIB);
    if (fd >= 0)
        close(fd);
    return !parent_is_profiled;
}

static void report(struct out *sentence)
{
    log_line(LOG_WARN, "%s", out_string(sentence));
    names_add(NAME_UNSEEN, CATEGORY_OTHER, sentence->data);
}

void user_hooks_report(bool has_trace)
{
    const struct options *options = &config.options;
    if (!has_trace && !is_whole_job())
        return;
    log_complaint();
    if (refused_count) {
        OUT_STRING(sentence, 2048);
        out_format(&sentence, OPTION_PREFIX "HOOK refused%s %swhich cannot be wrapped safely",
                   out_string(&refused), refused_count > REFUSED_SHOWN ? "and more, " : "");
        report(&sentence);
    }
    for (size_t i = 0; i < options->hook_count; i++) {
        OUT_STRING(sentence, 2048);
        out_format(&sentence,
                   OPTION_PREFIX "HOOK pattern %s:%s matched nothing that %s imports or looks up",
                   options->hook_text + options->hooks[i].library,
                   options->hook_text + options->hooks[i].function, config.program);
        if (!has_matched[i])
            report(&sentence);
    }
}
