/* Compiles only if what we take CUPTI and a graph's nodes to be agrees with the headers. */
/* lint: -I$CUDA/include -Wno-deprecated-declarations */
#include <cupti.h>

#include "hooks/cupti/api.h"
#include "hooks/gpu/cuda_structures.h"

#define EQUAL(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #theirs);
#define MEMBER(ours, member, theirs, their_member)                                                 \
    EQUAL(offsetof(struct ours, member), offsetof(theirs, their_member))                           \
    EQUAL(sizeof(((struct ours *)0)->member), sizeof(__typeof__(((theirs *)0)->their_member)))

#define RECORD(part, theirs)                                                                       \
    MEMBER(cupti_record, kind, theirs, kind)                                                       \
    MEMBER(cupti_record, start, theirs, start)                                                     \
    MEMBER(cupti_record, end, theirs, end)                                                         \
    MEMBER(cupti_record, part.correlation, theirs, correlationId)                                  \
    MEMBER(cupti_record, part.node, theirs, graphNodeId)
#define KERNEL(theirs) RECORD(kernel, theirs) MEMBER(cupti_record, kernel.name, theirs, name)
#define MEMORY(part, theirs) RECORD(part, theirs) MEMBER(cupti_record, bytes, theirs, bytes)
#define COPY(part, theirs) MEMORY(part, theirs) MEMBER(cupti_record, copy_kind, theirs, copyKind)

KERNEL(CUpti_ActivityKernel9)
#if CUPTI_API_VERSION >= 130000
KERNEL(CUpti_ActivityKernel10)
#endif
COPY(memory, CUpti_ActivityMemcpy5)
COPY(memory, CUpti_ActivityMemcpy6)
COPY(peer, CUpti_ActivityMemcpyPtoP4)
MEMORY(memory, CUpti_ActivityMemset4)
MEMBER(cupti_callback, site, CUpti_CallbackData, callbackSite)
MEMBER(cupti_callback, correlation, CUpti_CallbackData, correlationId)
EQUAL(CUPTI_KIND_COPY, CUPTI_ACTIVITY_KIND_MEMCPY)
EQUAL(CUPTI_KIND_FILL, CUPTI_ACTIVITY_KIND_MEMSET)
EQUAL(CUPTI_KIND_KERNEL, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
EQUAL(CUPTI_KIND_PEER_COPY, CUPTI_ACTIVITY_KIND_MEMCPY2)
EQUAL(CUPTI_DOMAIN_DRIVER, CUPTI_CB_DOMAIN_DRIVER_API)
EQUAL(CUPTI_SITE_ENTER, CUPTI_API_ENTER)
EQUAL(CUPTI_FORCED, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)
EQUAL(CUPTI_HAS_SUBSCRIBER, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)

MEMBER(cuda_kernel_node, function, CUDA_KERNEL_NODE_PARAMS, func)
MEMBER(cuda_kernel_node, block[0], CUDA_KERNEL_NODE_PARAMS, blockDimX)
MEMBER(cuda_kernel_node, kernel, CUDA_KERNEL_NODE_PARAMS, kern)
MEMBER(cuda_kernel_node, kernel, CUDA_KERNEL_NODE_PARAMS_v3, kern)
MEMBER(cuda_fill_node, element_size, CUDA_MEMSET_NODE_PARAMS, elementSize)
MEMBER(cuda_fill_node, height, CUDA_MEMSET_NODE_PARAMS_v2, height)
MEMBER(cuda_any_node, words[0], CUgraphNodeParams, graph.graph)
EQUAL(CUDA_COPY_IN_NODE, offsetof(CUDA_MEMCPY_NODE_PARAMS, copyParams))
EQUAL(CUDA_NODE_COPY, CU_GRAPH_NODE_TYPE_MEMCPY)
EQUAL(CUDA_NODE_FILL, CU_GRAPH_NODE_TYPE_MEMSET)
EQUAL(CUDA_NODE_GRAPH, CU_GRAPH_NODE_TYPE_GRAPH)
EQUAL(CUDA_NODE_CONDITIONAL, CU_GRAPH_NODE_TYPE_CONDITIONAL)

int main(void)
{
    return !(CUPTI_API_VERSION >= CUPTI_FIRST_12 && CUPTI_API_VERSION < CUPTI_PAST_12) &&
           !(CUPTI_API_VERSION >= CUPTI_FIRST_13 && CUPTI_API_VERSION < CUPTI_PAST_13);
}
