/*
 * NVTX asks getenv() for its tool. Where none is set we name this library, to NVTX alone, and leave
 * `environ` as it is. Allocators and sanitizers come here before anything has started.
 */
#include "preload/annotate/getenv.h"

#include <stdlib.h>
#include <string.h>

#include "hooks/nvtx/abi.h"
#include "preload/base/lifecycle.h"
#include "preload/base/slow_path.h"
#include "preload/loader/modules.h"
#include "preload/loader/next.h"

/* The name that NVTX looks up in its tool begins so in every version. */
#define TOOL_ENTRY "InitializeInjectionNvtx"

typedef char *getter(const char *name);

_Atomic bool getenv_has_named_tool;

static getter *_Atomic next_getenv;

/* An indirect function's resolver may ask while the loader has yet to relocate this library. */
static getter *_Atomic *volatile relocated = &next_getenv;

/* dlsym() would clear a pending dlerror(), and may allocate. */
static COLD getter *find_next(void)
{
    uintptr_t address = next_definition("getenv");
    next_getenv = (getter *)address;
    return (getter *)address;
}

struct getenv_question {
    const char *name;
    bool is_from_nvtx;
};

/*
 * NVTX is compiled into its users, so both names are among the constants of one object, and mostly
 * side by side. An interpreter that asks on behalf of a script has the name in its heap.
 */
static void identify_locked(struct modules *modules, void *argument)
{
    struct getenv_question *question = argument;
    const struct module *module = modules_at(modules, (uintptr_t)question->name);
    for (size_t i = 0; module && i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        const char *start = (const char *)(module->symbols.base + segment->p_vaddr);
        size_t at = (size_t)(question->name - start);
        if (segment->p_type != PT_LOAD || segment->p_flags & PF_W || at >= segment->p_filesz)
            continue;
        size_t near = at - LESSER(at, 4 * KIB);
        question->is_from_nvtx =
            memmem(start + near, segment->p_filesz - near, TOOL_ENTRY, strlen(TOOL_ENTRY)) ||
            memmem(start, at, TOOL_ENTRY, strlen(TOOL_ENTRY));
    }
}

static void identify_on_slow_path(void *question)
{
    modules_visit_gently(identify_locked, question);
}

/*
 * dlopen() knows a loaded library by the name that it was loaded under, and then opens no file: it
 * does not matter if that name is relative, or the file is gone.
 */
static COLD char *name_of_tool(const char *name, char *configured)
{
    struct getenv_question question = {name, false};
    getenv_has_named_tool = configured;
    if (!configured && lifecycle_has_started() && lifecycle_enter())
        slow_path_run(identify_on_slow_path, &question);
    return question.is_from_nvtx ? link_map_own()->l_name : configured;
}

EXPORT char *getenv(const char *name)
{
    /* libc has no environment yet either. */
    if (relocated != &next_getenv)
        return NULL;
    getter *next = next_getenv ? next_getenv : find_next();
    if (!next)
        return NULL;
    return text_equals(name, NVTX_VARIABLE) ? name_of_tool(name, next(name)) : next(name);
}
