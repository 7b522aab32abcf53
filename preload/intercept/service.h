/* What is done between two calls: catches up with new libraries, and looks after the ring. */
#pragma once

#include "preload/session/recorder.h"

/* Both open the recorder's gate. */
void service_between_calls(struct recorder *recorder);
void service_on_slow_path(void *recorder);
