/* Goes by a function's name, since runtimes name theirs alike, and by how long a call took. */
#include "dump/read/legacy.h"

#include <string.h>

/* Putting a copy in a queue takes less than these. */
#define OPENCL_QUEUEING_NS 10000
#define QUEUEING_NS 20000

/* No bus is faster. */
#define MOST_BYTES_PER_NS 64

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

/* A final '*' stands for any ending. */
static bool awaits_ranks(const char *name)
{
    static const char *const names[] = {
        "MPI_Allg*",    "MPI_Allr*",       "MPI_Allt*",    "MPI_Barrier",  "MPI_Bcast",
        "MPI_Reduce",   "MPI_Reduce_sc*",  "MPI_Gather*",  "MPI_Scatter*", "MPI_Scan",
        "MPI_Exscan",   "MPI_Neighbor_*",  "MPI_Send",     "MPI_Ssend",    "MPI_Sendrecv*",
        "MPI_Recv",     "MPI_Probe",       "MPI_Mprobe",   "MPI_Wait*",    "MPI_Win_fence",
        "MPI_Win_wait", "MPI_Comm_split*", "MPI_Comm_dup", "MPI_Finalize", "ncclGroupEnd",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        size_t length = strcspn(names[i], "*");
        if (strncmp(name, names[i], length) == 0 && (names[i][length] || !name[length]))
            return true;
    }
    return false;
}

static bool is_opencl(const struct trace *trace, struct trace_function function)
{
    return strcmp(trace_text(trace, function.api), "opencl") == 0;
}

void legacy_describe_function(const struct trace *trace, struct trace_function *function)
{
    const char *name = trace_text(trace, function->symbol);
    const char *api = trace_text(trace, function->api);
    enum role role = role_of(name, (enum category)function->category);
    unsigned traits = 0;
    if (role == ROLE_COPY && strstr(name, "Async"))
        traits = TRAIT_ASYNC;
    else if (role == ROLE_COPY && strstr(name, "Memcpy") && !is_opencl(trace, *function))
        traits = TRAIT_BLOCKS;
    else if (role == ROLE_LAUNCH && strcmp(api, "level_zero") != 0 && strcmp(api, "cm") != 0)
        traits = TRAIT_CAN_BE_TIMED;
    else if (function->category == CATEGORY_OTHER && awaits_ranks(name))
        traits = TRAIT_AWAITS_RANKS;
    else if (HAS_ANY(name, "LaunchHostFunc", "AddCallback", "SetEventCallback", "LaunchCallback"))
        traits = TRAIT_CALLS_BACK;
    else if (role == ROLE_FREE && HAS_ANY(name, "cudaFree", "cuMemFree", "hipFree"))
        traits = strstr(name, "Async") ? 0 : TRAIT_DRAINS;
    function->role = (uint8_t)role;
    function->traits = (uint8_t)traits;
}

/* A copy of pinned memory returns at once, and another when its last piece is in the driver. */
static bool seems_pageable(const struct legacy_call *call)
{
    if (call->duration_ns < QUEUEING_NS ||
        (call->direction != DIRECTION_H2D && call->direction != DIRECTION_D2H))
        return false;
    return call->has_span
               ? call->start_ns + call->duration_ns >= call->span_start_ns + call->span_ns / 2
               : call->duration_ns >= call->bytes / MOST_BYTES_PER_NS;
}

unsigned legacy_call_flags(const struct trace *trace, const struct legacy_call *call)
{
    if (call->function.traits & TRAIT_ASYNC)
        return seems_pageable(call) ? FLAG_PAGEABLE : 0;
    bool has_waited =
        call->has_span
            ? call->span_start_ns + call->span_ns <= call->start_ns + call->duration_ns
            : call->direction == DIRECTION_D2H && call->duration_ns >= OPENCL_QUEUEING_NS;
    return has_waited && is_opencl(trace, call->function) ? FLAG_BLOCKS : 0;
}
