/* The sampler's loop. */
#pragma once

#include "tools/sample/sampler.h"

/* Samples the traces whose paths arrive on the socket, until that is closed. */
void rounds_run(int socket, const struct sampler *sampler);
