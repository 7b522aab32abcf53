/* Runtimes name their functions alike, so a few words tell them apart. */
#include "tools/findings/roles.h"

#include <string.h>

#define HAS_ANY(name, ...) has_any(name, (const char *const[]){__VA_ARGS__, NULL})

static bool has_any(const char *name, const char *const *words)
{
    for (; *words; words++)
        if (strstr(name, *words))
            return true;
    return false;
}

static enum role role_of_memory(const char *name)
{
    if (HAS_ANY(name, "Free", "Release", "Destroy", "Unregister"))
        return ROLE_FREE;
    if (HAS_ANY(name, "lloc", "Create", "Register"))
        return ROLE_ALLOCATE;
    return HAS_ANY(name, "Enqueue", "Prefetch") ? ROLE_OTHER_WORK : ROLE_OTHER;
}

static enum role role_of_other(const char *name)
{
    if (HAS_ANY(name, "clGetEventInfo", "EventQuery", "StreamQuery", "FenceQuery", "QueryEvent"))
        return strstr(name, "Timestamp") ? ROLE_OTHER : ROLE_QUERY;
    if (HAS_ANY(name, "clCreateKernel"))
        return ROLE_HOLD;
    if (HAS_ANY(name, "clReleaseKernel"))
        return ROLE_LET_GO;
    bool unloads = HAS_ANY(name, "ReleaseProgram", "DestroyProgram", "ModuleUnload", "mdlUnload",
                           "ModuleDestroy", "LibraryUnload", "GraphExecDestroy", "BinaryUnLoad");
    return unloads ? ROLE_UNLOAD : ROLE_OTHER;
}

static enum role role_of(const char *name, enum category category)
{
    static const enum role plain[CATEGORY_COUNT] = {
        [CATEGORY_LAUNCH] = ROLE_LAUNCH,     [CATEGORY_MEMCPY] = ROLE_COPY,
        [CATEGORY_MEMSET] = ROLE_OTHER_WORK, [CATEGORY_COLLECTIVE] = ROLE_OTHER_WORK,
        [CATEGORY_SYNC] = ROLE_WAIT,         [CATEGORY_BUILD] = ROLE_BUILD};
    /* As in "cudaLaunchKernel (captured)": its work did not run. */
    if (strstr(name, " ("))
        return ROLE_OTHER;
    return category == CATEGORY_MEMORY  ? role_of_memory(name)
           : category == CATEGORY_OTHER ? role_of_other(name)
                                        : plain[category];
}

struct traits traits_of(const char *api, const char *name, enum category category)
{
    struct traits traits = {name, api, role_of(name, category), BLOCKS_NEVER,
                            strstr(name, "Async") != NULL};
    if (strcmp(api, "opencl") == 0)
        traits.blocking = BLOCKS_IF_ASKED;
    else if (traits.role == ROLE_COPY && strstr(name, "Memcpy") && !traits.is_async)
        traits.blocking = BLOCKS_ALWAYS;
    return traits;
}
