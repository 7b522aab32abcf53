/* Ascend's own decoders. The comment on each lists the arguments that a row must give in `at`. */
#pragma once

#include "hooks/gpu/collectives.h"
#include "hooks/gpu/gpu.h"
#include "hooks/gpu/lists.h"

extern const struct runtime ascend_runtime;
extern const struct operator_rows aclnn_operators;

/* contexts.c */

DECODER(ascend_device_set);       /* after; at: the device */
DECODER(ascend_context_told);     /* after; at: where the current one was written */
DECODER(ascend_context_destroy);  /* before; at: context */
DECODER(ascend_physical_created); /* after */

/* work.c */

DECODER(ascend_launch);          /* before; the kernel and the number of blocks come first */
DECODER(ascend_batch_exchanged); /* after; at: the items, their number */

/*
 * operators.c. at: the type; the numbers of inputs and of outputs, each followed by the tensors;
 * where a handle was written. For a cast the type is 0, and the next two are single tensors.
 */

DECODER(ascend_operator_run);   /* before */
DECODER(ascend_operator_ran);   /* after */
DECODER(ascend_handle_created); /* after */
DECODER(ascend_handle_run);     /* before; the handle comes first */
DECODER(ascend_handle_ran);     /* after; the same */
DECODER(ascend_handle_destroy); /* before; the same */

/* tensors.c */

struct operator_text;

DECODER(ascend_tensor_created); /* after */

/* `tensors` are aclTensorDesc, from a call that has succeeded. */
void ascend_describe_tensors(struct operator_text *text, bool is_output, const void *const *tensors,
                             int32_t count);

/* models.c */

/* The id of the name of the model with this id, or 0. */
uint64_t ascend_model(const struct function *function, uint32_t id);

DECODER(ascend_model_loaded);      /* after; at: where its id was written, its path or 0 */
DECODER(ascend_bundle_loaded);     /* after; the same */
DECODER(ascend_configured_loaded); /* after */
DECODER(ascend_option_set);        /* after */
DECODER(ascend_options_destroy);   /* before */
DECODER(ascend_bundle_part_told);  /* after */
DECODER(ascend_bundle_unload);     /* before */
DECODER(ascend_model_unload);      /* before */
DECODER(ascend_model_execute);     /* before */
DECODER(ascend_model_use);         /* before; at: its id */

/* graphs.c */

uint64_t ascend_locate(struct call *call, const struct function *function, uint64_t handle);

DECODER(ascend_deferred);
DECODER(ascend_condition_added); /* after */
DECODER(ascend_capture_resumed); /* after */
DECODER(ascend_capture_end);     /* before; also for an update */
DECODER(ascend_capture_ended);   /* after any; at: where the model was written */
DECODER(ascend_graph_launch);    /* before */
DECODER(ascend_graph_destroy);   /* before */
DECODER(ascend_group_begun);     /* after */
DECODER(ascend_group_ended);     /* after */
DECODER(ascend_update_begun);    /* after */
DECODER(ascend_update_ended);    /* after any */

/* profiler.c and ranges.c. Their `after` also runs if Ascend's own profiler refuses the call. */

DECODER(ascend_devices_listed);   /* after */
DECODER(ascend_devices_forget);   /* before */
DECODER(ascend_profiler_started); /* after */
DECODER(ascend_profiler_stopped); /* after */
DECODER(ascend_subscribed);       /* after */
DECODER(ascend_unsubscribed);     /* after */
DECODER(ascend_step_told);        /* after */

DECODER(ascend_stamp_named);   /* after */
DECODER(ascend_stamp_destroy); /* before */
DECODER(ascend_pushed);        /* after */
DECODER(ascend_popped);        /* after */
DECODER(ascend_marked);        /* after */
DECODER(ascend_text_marked);   /* after */
DECODER(ascend_range_started); /* after */
DECODER(ascend_range_stopped); /* after */

/* mstx.c. at: the domain, the message and the range, or 0 for each that the function lacks */

DECODER(mstx_domain_created); /* after */
DECODER(mstx_restore);        /* before */
DECODER(mstx_marked);         /* after */
DECODER(mstx_started);        /* after */
DECODER(mstx_ended);          /* after */
