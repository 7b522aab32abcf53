/* What CUPTI says of itself and of graphs, and its end. */
/* lint: -I$CUDA/include */
#include "tests/gpu/simulator/cupti/parts.h"

CUptiResult cuptiGetVersion(uint32_t *version)
{
    const char *text = getenv("SIMULATED_CUPTI_VERSION");
    *version = text ? strtoul(text, NULL, 10) : CUPTI_API_VERSION;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **text)
{
    *text = result <= CUPTI_ERROR_UNKNOWN ? result_names[result] : NULL;
    return *text ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t *id)
{
    if (!node)
        return CUPTI_ERROR_INVALID_PARAMETER;
    *id = (uint64_t)node->graph->id << 32 | node->number;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphId(CUgraph graph, uint32_t *id)
{
    if (!graph)
        return CUPTI_ERROR_INVALID_PARAMETER;
    *id = graph->id;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphExecId(CUgraphExec executable, uint32_t *id)
{
    return cuptiGetGraphId((CUgraph)executable, id);
}

CUptiResult cuptiFinalize(void)
{
    for (CUpti_ActivityKind kind = 0; kind < CUPTI_ACTIVITY_KIND_COUNT; kind++)
        cuptiActivityDisable(kind);
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    callbacks_reset();
    return CUPTI_SUCCESS;
}
