/*
 * Writes one output on a second thread: the kernel needs as long to take an export as we need to
 * make it. The thread starts with the first full buffer, so a short result has none.
 */
#pragma once

#include "dump/base/out.h"

/* An error shows at a later call. */
out_sink background_write;

/* Waits for what was handed over. The output then writes for itself again. */
void background_finish(struct out *out);
