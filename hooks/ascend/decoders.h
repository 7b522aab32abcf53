/* Ascend's own decoders. The comment on each lists the arguments that a row must give in `at`. */
#pragma once

#include "hooks/gpu/collectives.h"
#include "hooks/gpu/gpu.h"

extern const struct runtime ascend_runtime;

/* contexts.c */

DECODER(ascend_device_set);       /* after; at: the device */
DECODER(ascend_context_told);     /* after; at: where the current one was written */
DECODER(ascend_context_destroy);  /* before; at: context */
DECODER(ascend_physical_created); /* after */

/* work.c. An operator's type is 0 for the functions that always cast. */

DECODER(ascend_launch);          /* before; the kernel and the number of blocks come first */
DECODER(ascend_operator_run);    /* before; at: type */
DECODER(ascend_operator_ran);    /* after, rarely; at: type */
DECODER(ascend_handle_created);  /* after; at: type, where the handle was written */
DECODER(ascend_handle_run);      /* before; the handle comes first */
DECODER(ascend_handle_destroy);  /* before; the same */
DECODER(ascend_batch_exchanged); /* after; at: the items, their number */
