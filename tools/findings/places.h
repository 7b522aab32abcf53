/* Says where a finding is. */
#pragma once

#include "tools/findings/rule.h"

/* Those of one finding: at least one, with those of a process side by side. */
struct sightings {
    struct sighting *const *items;
    size_t count;
};

/* Names their chief places, and returns the largest sighting at the first. */
const struct sighting *sightings_locate(struct out *where, struct sightings sightings);
