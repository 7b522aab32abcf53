/* The decoders that ROCTx's table names. */
#pragma once

#include "hooks/hook.h"

extern const struct runtime roctx_runtime;

DECODER(roctx_hide);
DECODER(roctx_marked);
DECODER(roctx_pushed);
DECODER(roctx_popped);
DECODER(roctx_started);
DECODER(roctx_stopped);
DECODER(roctx_paused);
DECODER(roctx_resumed);
