/* Keeps the host's dlclose() apart from calls that we make on threads it does not know about. */
#pragma once

#include "buffer/base.h"

/* Makes dlclose() wait until closing_allow(). False, and nothing to undo, if one is under way. */
bool closing_hold_off(void);
void closing_allow(void);

/* Around the real dlclose(). */
void closing_begin(void);
void closing_end(void);

/* Whether this thread is inside dlclose(). */
bool closing_is_own(void);

/* In a forked child, where the other threads no longer exist. */
void closing_reset(void);
