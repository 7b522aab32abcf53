/* Builds and changes the graph that its argument names. Kernels are told apart by their lengths. */
/* lint: -I$CUDA/include */
#include <cuda.h>
#include <string.h>

#include "tests/system/support/simulated_host.h"

static CUfunction kernel;
static CUstream stream;
static CUdeviceptr memory;
static CUgraph graph;
static CUgraphExec executable;

#define LASTING(us)                                                                                \
    (&(CUDA_KERNEL_NODE_PARAMS){kernel, 1, 1, 1, 1, 1, 1, 0, (void *[]){&(uint64_t){(us)*US}}})

static CUgraphNode add_kernel(CUgraph to, uint64_t us)
{
    CUgraphNode node;
    MUST(cuGraphAddKernelNode(&node, to, NULL, 0, LASTING(us)));
    return node;
}

static CUgraph graph_of(uint64_t us)
{
    CUgraph made;
    MUST(cuGraphCreate(&made, 0));
    add_kernel(made, us);
    return made;
}

static void launch(CUgraph instantiated)
{
    if (instantiated)
        MUST(cuGraphInstantiate(&executable, instantiated, 0));
    MUST(cuGraphLaunch(executable, stream));
}

static CUgraphNode last_captured(void)
{
    CUstreamCaptureStatus state;
    const CUgraphNode *nodes;
    size_t count;
    MUST(cuStreamGetCaptureInfo(stream, &state, NULL, NULL, &nodes, NULL, &count));
    MUST(count != 1);
    return nodes[0];
}

static void captured(void)
{
    CUgraphNode nodes[3];
    size_t count = 3;
    MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    MUST(cuMemsetD8Async(memory, 0, 16, stream));
    CUgraphNode fill = last_captured();
    MUST(cuMemcpyDtoDAsync(memory, memory + 64, 0, stream));
    MUST(last_captured() != fill);
    MUST(cuMemcpyDtoDAsync(memory, memory + 64, 32, stream));
    CUgraphNode copy = last_captured();
    MUST(cuStreamEndCapture(stream, &graph));
    MUST(cuGraphGetNodes(graph, nodes, &count));
    MUST(count != 2 || nodes[0] != fill || nodes[1] != copy);
    launch(graph);
}

static void changed(void)
{
    CUgraph clone;
    CUgraphNode second = add_kernel(graph, 2), third = add_kernel(graph, 3);
    MUST(cuGraphClone(&clone, graph));
    MUST(cuGraphDestroyNode(second));
    MUST(cuGraphKernelNodeSetParams(third, LASTING(4)));
    launch(graph);
    MUST(cuGraphExecKernelNodeSetParams(executable, third, LASTING(5)));
    launch(NULL);
    MUST(cuGraphNodeSetEnabled(executable, third, 0));
    launch(NULL);
    launch(clone);
}

static void updated(void)
{
    CUgraphExecUpdateResultInfo info;
    launch(graph);
    MUST(cuGraphExecUpdate(executable, graph_of(2), &info));
    add_kernel(graph, 3);
    MUST(cuGraphExecUpdate(executable, graph, &info) != CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    launch(NULL);
}

static void nested(void)
{
    CUgraphNode node;
    CUgraph child = graph_of(2), embedded;
    MUST(cuGraphAddChildGraphNode(&node, graph, NULL, 0, child));
    add_kernel(child, 9);
    launch(graph);
    MUST(cuGraphExecChildGraphNodeSetParams(executable, node, graph_of(3)));
    launch(NULL);
    MUST(cuGraphChildGraphNodeGetGraph(node, &embedded));
    add_kernel(embedded, 4);
    launch(graph);
}

static void conditional(void)
{
    for (unsigned value = 0; value < 2; value++) {
        CUgraphNode node;
        CUgraphNodeParams any = {CU_GRAPH_NODE_TYPE_CONDITIONAL, .conditional.size = 1};
        MUST(cuGraphConditionalHandleCreate(&any.conditional.handle, graph, NULL, value,
                                            CU_GRAPH_COND_ASSIGN_DEFAULT));
        MUST(cuGraphAddNode(&node, graph, NULL, NULL, 0, &any));
        add_kernel(any.conditional.phGraph_out[0], 2 + value);
    }
    launch(graph);
}

int main(int argc, char **argv)
{
    CUmodule module;
    MUST(cudaStreamCreate(&stream));
    MUST(cuMemAlloc(&memory, 128));
    MUST(cuModuleLoadData(&module, TIMED_IMAGE));
    MUST(cuModuleGetFunction(&kernel, module, "kernel"));
    graph = graph_of(1);
#define CASE(name)                                                                                 \
    if (strcmp(argv[1], #name) == 0)                                                               \
    name()
    CASE(captured);
    CASE(changed);
    CASE(updated);
    CASE(nested);
    CASE(conditional);
}
