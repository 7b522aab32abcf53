/* Graphs. Their nodes form a chain, in the order of their creation. */
#pragma once

#include "tests/gpu/simulator/driver/driver.h"

#pragma GCC visibility push(hidden)

struct CUgraphNode_st {
    CUgraph graph;
    CUgraphNodeType type;
    uint32_t number;         /* in its graph, from 0 */
    uint64_t serial, origin; /* never reused; a copy's origin is its original's serial */
    struct work work;
    CUgraph inner[2]; /* the child graph, or the bodies for true and false */
    bool is_false, is_disabled;
};

struct CUgraph_st {
    CUgraphNode *nodes;
    size_t count;
    uint32_t id, created;
    CUstream origin; /* this and the rest are about its capture */
    pthread_t thread;
    uint64_t capture_id;
    CUstreamCaptureMode mode;
    bool is_invalidated;
};

/* graphs.c */
CUgraph graph_create(void);
CUgraph graph_clone(CUgraph graph);
void graph_free(CUgraph graph);
CUgraphNode graph_add(CUgraph graph, const struct CUgraphNode_st *contents);
CUgraphNode graph_find_copy(CUgraph graph, CUgraphNode original);
bool graph_has_conditions(CUgraph graph);

/* graph_nodes.c. Gives the type and the work. A child graph is still the caller's. */
CUresult node_describe(struct CUgraphNode_st *node, const CUgraphNodeParams *parameters);

#pragma GCC visibility pop
