/*
 * The contents of CUDA's and HIP's graphs. The call that adds a node tells what it does and where
 * it comes from, and the runtime tells which nodes a graph has as it is instantiated. CUDA's
 * runtime hands all this on to its driver, so only the driver's rows have these decoders.
 */
#pragma once

#include "buffer/pages.h"
#include "hooks/gpu/gpu.h"
#include "hooks/work_lists.h"

/* How a call describes a node: the first of a row's `at`. The second is the argument. */
enum node_form {
    NODE_KERNEL,
    NODE_KERNEL_OR_HANDLE, /* CUDA_KERNEL_NODE_PARAMS_v2 */
    NODE_DRIVER_COPY,      /* CUDA_MEMCPY3D */
    NODE_VOLUME_COPY,      /* hipMemcpy3DParms */
    NODE_PLAIN_COPY,       /* destination, source, bytes and kind */
    NODE_SYMBOL_COPY,      /* the same with an offset before the kind; at[2]: the symbol, 1 or 2 */
    NODE_FILL,
    NODE_UNSIZED_FILL, /* its structure differs between releases */
    NODE_CHILD,        /* a graph */
    NODE_ANY,          /* CUgraphNodeParams */
    NODE_CONDITIONAL,
    NODE_IDLE, /* it does no work on the device */
};

/* One node of a graph or of a graph inside it. */
struct graph_node {
    uint64_t handle;
    uint32_t list;
    uint32_t inner : 30;      /* how many of the nodes after it lie inside it */
    uint32_t is_compound : 1; /* it is a graph, or a conditional node */
    uint32_t is_disabled : 1;
};

/* graph_parameters.c */

/*
 * After a call with a node's parameters: puts them into the call, and returns the node's item. If
 * the node is a graph, that is in `child`.
 */
struct work_item gpu_node_describe(struct invocation *invocation, const struct function *function,
                                   uint64_t *child);

/* graph_nodes.c; all run after the call unless it says otherwise */

/* Adds a struct graph_node for each, in the runtime's order. False if they are not known. */
bool gpu_graph_list_nodes(const struct invocation *invocation, const struct function *function,
                          uint64_t graph, struct vector *nodes);

/* The list that a node becomes when it gets new parameters. It keeps the call that added it. */
uint32_t gpu_node_changed(uint64_t list, struct work_item item);

/* Whether a node that was destroyed may have left a gap in the numbers of its nodes. */
bool gpu_graph_has_gaps(const struct function *function, uint64_t graph);

DECODER(gpu_node_captured); /* a runtime's `defer` */
DECODER(gpu_node_added);    /* where it was written, then its graph; at: see enum node_form */
DECODER(gpu_node_set);      /* the node comes first; at: the same */
DECODER(gpu_node_destroy);  /* before */
DECODER(gpu_graph_cloned);
DECODER(gpu_graph_discard); /* before */

/* graph_executables.c; the executable graph comes first, and then its node */

/* After a call that has made the executable graph from the second argument. */
void gpu_executable_fill(const struct invocation *invocation, const struct function *function,
                         uint64_t handle);
void gpu_executable_forget(const struct function *function, uint64_t handle);

/*
 * What a launch of it would run. The first item does no work. Unless that `is_unknown`, the places
 * of the others are the runtime's numbers for their nodes.
 */
uint32_t gpu_executable_list(const struct function *function, uint64_t handle);

DECODER(gpu_executable_updated);      /* after; the new graph comes second */
DECODER(gpu_executable_node_set);     /* after; at: see enum node_form */
DECODER(gpu_executable_node_enabled); /* after */
