/*
 * Executable graphs and Ascend's models. All these rows have `.has_model = true`.
 * The comment on a decoder lists the arguments that a row must give in `at`.
 */
#pragma once

#include "hooks/hook.h"

/* Names the model "STEM#NUMBER", and gives the id of that string, or 0. */
uint64_t gpu_model_name(const char *stem, uint32_t number);

/* `use` is FLAG_LOADS, FLAG_EXECUTES or 0. Without a name, nothing is set. */
void gpu_set_model(struct call *call, uint64_t name, enum call_flag use);

/* `whole` is 0, or the key of a bundle that the model ends with. */
void gpu_model_keep(const struct function *function, uint64_t key, uint64_t name, uint64_t whole);

/* Before a call that ends a model, which gpu_model_ended() then forgets. */
void gpu_model_ends(struct call *call, const struct function *function, uint64_t key);
DECODER(gpu_model_ended); /* after */

/* The id of the name for one more executable graph, or 0. */
uint64_t gpu_graph_name(void);

DECODER(gpu_graph_numbered);     /* after; at: where it was written */
DECODER(gpu_graph_instantiated); /* the same, and it asks the runtime for the nodes */

/* before; the executable graph comes first */
DECODER(gpu_graph_upload);
DECODER(gpu_graph_launch);
DECODER(gpu_graph_use);
DECODER(gpu_graph_destroy);
