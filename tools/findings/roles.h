/* What a function does, as far as the rules care, from its category and its name. */
#pragma once

#include "buffer/call.h"

enum role {
    ROLE_OTHER,
    ROLE_LAUNCH,
    ROLE_COPY,
    ROLE_OTHER_WORK, /* a fill, map or collective */
    ROLE_WAIT,
    ROLE_QUERY, /* whether work is done */
    ROLE_ALLOCATE,
    ROLE_FREE,
    ROLE_BUILD,
    ROLE_UNLOAD, /* of what a build made */
    ROLE_HOLD,   /* an OpenCL kernel is created, which keeps its program loaded, */
    ROLE_LET_GO, /* or released */
    ROLE_FAILURE /* of a call that failed, whatever its function */
};

#define ROLE(name) (1U << ROLE_##name)
#define ROLES_OF_WORK (ROLE(LAUNCH) | ROLE(COPY) | ROLE(OTHER_WORK))

enum blocking {
    BLOCKS_NEVER,
    BLOCKS_ALWAYS,
    BLOCKS_IF_ASKED, /* by an argument that the trace does not hold */
};

struct traits {
    const char *name;
    const char *api;
    enum role role;
    enum blocking blocking; /* by the runtime's promise, for a copy or map */
    bool is_async;          /* by its name */
};

struct traits traits_of(const char *api, const char *name, enum category category);
