/* What tells one step from the next in a program that marks none. */
#pragma once

#include "buffer/base.h"

enum marker_kind {
    MARKER_NONE,
    MARKER_LAUNCHES, /* one kernel or graph, or a few in a row */
    MARKER_UPLOAD,   /* the first copy to the device since a launch */
    MARKER_READ,     /* the first wait or copy to the host since a launch */
};

/* Something that happens once in each step. */
struct marker {
    enum marker_kind kind;
    uint32_t length; /* of its run of launches: a power of two up to MARKER_LONGEST */
    uint64_t hash;   /* of that run */
    uint32_t symbol; /* its last launch */
};

#define MARKER_LONGEST 32

/* Each launch pushes the hash along, so that the one `length` launches ago drops out of it. */
ALWAYS_INLINE uint64_t marker_roll(uint64_t hash, uint32_t length, uint64_t launch_hash)
{
    return (hash << 1 << ((64 >> __builtin_ctz(length)) - 1)) + launch_hash;
}

ALWAYS_INLINE uint64_t symbol_hash(uint32_t symbol)
{
    uint64_t mixed = slot_of(symbol + 1UL, 64);
    return slot_of(mixed ^ mixed >> 32, 64);
}

/* The loop that was found in a process's launches. Times count from its trace's origin. */
struct loop {
    struct marker marker;
    uint32_t launches; /* in a usual step */
    uint32_t delay;    /* the launches from the marker to the end of its step */
    bool first_lacks_marker;
    /* A runtime's executions are no steps here, even if no others were found. */
    bool voids_executions;
    uint64_t first_ns; /* the start of the first step */
    uint64_t last_ns;  /* that of the last step's last launch */
    /* If not 0, the launches also repeat at this longer distance, and either could be the step. */
    uint32_t rival_launches;
};
