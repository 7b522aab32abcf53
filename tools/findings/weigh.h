/* Adds up the claims behind one finding. */
#pragma once

#include "tools/findings/rule.h"

/* At least one, with those of a thread side by side. */
struct claims {
    struct claim *const *items;
    size_t count;
};

struct weight {
    struct amounts sum;   /* over all threads */
    uint64_t involved_ns; /* of wall time */
    uint64_t saving_ns;
};

struct weight claims_weigh(struct claims claims);

/* Names their chief places, and returns the largest claim at the first. */
const struct claim *claims_locate(struct out *where, struct claims claims);
