/* What a function does, beyond its category. Both lists are part of the trace format. */
#pragma once

enum role {
    ROLE_OTHER,
    ROLE_LAUNCH,
    ROLE_COPY,
    ROLE_OTHER_WORK, /* a fill, map, migration or collective */
    ROLE_WAIT,
    ROLE_QUERY, /* whether work is done */
    ROLE_ALLOCATE,
    ROLE_FREE,
    ROLE_BUILD,
    ROLE_UNLOAD, /* of what a build made */
    ROLE_HOLD,   /* a kernel is created that keeps its program loaded, */
    ROLE_LET_GO, /* or released */
    ROLE_RECORD, /* puts an event into its stream */
    ROLE_FOLLOW, /* makes its stream wait for an event */
    ROLE_COUNT
};

enum trait {
    TRAIT_BLOCKS = 1,       /* a copy that returns when it is done, unless it is within a device */
    TRAIT_ASYNC = 2,        /* a copy that returns at once, if the host's memory is pinned */
    TRAIT_AWAITS_RANKS = 4, /* no collective by its category, but it waits for other ranks */
    TRAIT_CAN_BE_TIMED = 8, /* with device times, its work has one */
    TRAIT_CALLS_BACK = 16,  /* it has a function of the host's called when earlier work is done */
    TRAIT_DRAINS = 32,      /* a free that first waits for all streams */
    TRAIT_TIMED_BY_EVENTS = 64, /* its span lies between two events, which take time themselves */
};
