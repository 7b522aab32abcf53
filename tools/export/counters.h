/* A device's counters. Each enters the window with the value that it had last. */
#pragma once

#include "tools/export/tracks.h"

/* For a row with FLAG_ALLOCATES or FLAG_FREES, also one from before the window. */
void counters_note_memory(struct tracks *tracks, const struct row *row);

/* Adds the samples, and the counters that never changed within the window. */
void counters_finish(struct tracks *tracks);
