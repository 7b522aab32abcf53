/*
 * Any way into the library may be the first, or the last. So every folder may call these, although
 * they are defined above all, in preload/lifecycle.c and preload/finish.c.
 */
#pragma once

#include "buffer/base.h"

bool lifecycle_has_started(void);

/* For a call that comes before our constructor, or after a fork that ran no handlers. */
void lifecycle_ensure_started(void);

/* The same from outside the slow path. False if we are to stay out of what the caller does. */
bool lifecycle_enter(void);

/* Holds back a thread that, without us, would have ended with the process. Call it on the slow
 * path. */
void session_await_finish(void);
