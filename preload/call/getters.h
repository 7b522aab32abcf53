/* Counts the calls of getters. The trampolines count most by themselves; this has the rest. */
#pragma once

#include "preload/call/frame.h"
#include "preload/session/config.h"

/* The trampolines' way for getters forwards seven arguments. */
static inline bool getters_may_include(const struct site *site)
{
    return site->function->is_getter && !config.options.records_getters &&
           site->function->arguments <= 7;
}

/* Before a site's first call: gives it a slot if it is to be counted. Call it on the slow path. */
void getters_prepare(struct site *site);

/* For a wanted call of a site with a slot. After the first few, counts it and hides its row. */
void getters_count(struct frame *frame, struct call *call);

/* For a call that was counted, and whose result is not 0. */
void getters_count_status(const struct site *site, int32_t status);
