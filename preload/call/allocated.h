/* Follows each device's allocated memory, so that a row has the true level whatever was left out.
 */
#pragma once

#include "hooks/hook.h"

/* For a call that succeeded and has FLAG_ALLOCATES or FLAG_FREES: sets FIELD_ALLOCATED. */
void allocated_note(const struct runtime *runtime, struct call *call);
