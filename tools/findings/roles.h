/* What a function does, as far as the rules care, from its category and its name. */
#pragma once

#include "buffer/call.h"
#include "buffer/role.h"

#define ROLE_FAILURE ROLE_COUNT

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
