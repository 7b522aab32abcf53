/*
 * Makes CUDA graphs in every way, and launches each ten times. A line that adds a node says how
 * often that runs, and whether it is one of the long ones, which have a large grid.
 */
/* lint: -I$CUDA/include */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check(call, __LINE__)
#define ENTRY(name) ".entry " #name "() { ret; }\n"

enum { LAUNCHES = 10, SHORT = 1, LONG = 1 << 20, THREADS = 64 };

static CUcontext context;
static CUmodule module;
static CUstream stream;
static CUdeviceptr memory;
static void *pinned;
static CUgraphNode last;

static void check(CUresult status, int line)
{
    if (status == CUDA_SUCCESS)
        return;
    (void)fprintf(stderr, "line %d gave %d\n", line, status);
    exit(1);
}

static CUfunction named(const char *name)
{
    CUfunction function;
    CHECK(cuModuleGetFunction(&function, module, name));
    return function;
}

#define LAUNCH(name, blocks, on)                                                                   \
    CHECK(cuLaunchKernel(named(name), blocks, 1, 1, THREADS, 1, 1, 0, on, NULL, NULL))

#define KERNEL(name, blocks)                                                                       \
    (&(CUDA_KERNEL_NODE_PARAMS){.func = named(name), blocks, 1, 1, THREADS, 1, 1})

/* Each node follows the one that was added last. */
#define ADD(function, graph, ...)                                                                  \
    CHECK(function(&last, graph, &(CUgraphNode){last}, !!last, __VA_ARGS__))

static CUgraph new_graph(void)
{
    CUgraph graph;
    CHECK(cuGraphCreate(&graph, 0));
    last = NULL;
    return graph;
}

static CUgraphExec run(CUgraphExec executable)
{
    for (int i = 0; i < LAUNCHES; i++)
        CHECK(cuGraphLaunch(executable, stream));
    CHECK(cuStreamSynchronize(stream));
    return executable;
}

static CUgraphExec instantiate(CUgraph graph)
{
    CUgraphExec executable;
    CHECK(cuGraphInstantiateWithFlags(&executable, graph, 0));
    return executable;
}

static void run_and_destroy(CUgraph graph)
{
    CUgraphExec executable = instantiate(graph);
    CHECK(cuGraphDestroy(graph));
    CHECK(cuGraphExecDestroy(run(executable)));
}

static CUDA_MEMCPY3D *upload(size_t bytes)
{
    static CUDA_MEMCPY3D copy;
    copy = (CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_HOST,
                           .srcHost = pinned,
                           .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                           .dstDevice = memory,
                           .WidthInBytes = bytes,
                           .Height = 1,
                           .Depth = 1};
    return &copy;
}

static void captured(void)
{
    CUstream side;
    CUevent event;
    CUgraph graph;
    CHECK(cuStreamCreate(&side, CU_STREAM_NON_BLOCKING));
    CHECK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    LAUNCH("captured", SHORT, stream);                           /* 10 */
    CHECK(cuMemsetD8Async(memory, 0, 64, stream));               /* 10 */
    CHECK(cuMemcpyDtoDAsync(memory + 512, memory, 128, stream)); /* 10 */
    CHECK(cuMemcpyDtoDAsync(memory + 512, memory, 0, stream));
    LAUNCH("captured", LONG, stream); /* 10 long */
    CHECK(cuEventRecord(event, stream));
    CHECK(cuStreamWaitEvent(side, event, 0));
    CHECK(cuMemcpyDtoHAsync(pinned, memory, 32, side)); /* 10 */
    CHECK(cuEventRecord(event, side));
    CHECK(cuStreamWaitEvent(stream, event, 0));
    LAUNCH("captured", SHORT, stream); /* 10 */
    CHECK(cuStreamEndCapture(stream, &graph));
    run_and_destroy(graph);
}

static void built_and_cloned(void)
{
    CUgraph graph = new_graph();
    CUgraph clone;
    CUDA_MEMSET_NODE_PARAMS fill = {.dst = memory, .elementSize = 4, .width = 4, .height = 1};
    CHECK(cuGraphAddEmptyNode(&last, graph, NULL, 0));
    ADD(cuGraphAddKernelNode, graph, KERNEL("built", LONG));  /* 20 long */
    ADD(cuGraphAddMemsetNode, graph, &fill, context);         /* 20 */
    ADD(cuGraphAddMemcpyNode, graph, upload(8), context);     /* 20 */
    ADD(cuGraphAddKernelNode, graph, KERNEL("built", SHORT)); /* 20 */
    CHECK(cuGraphClone(&clone, graph));
    CHECK(cuGraphNodeFindInClone(&last, last, clone));
    run_and_destroy(graph);
    CHECK(cuGraphKernelNodeSetParams(last, KERNEL("cloned", SHORT)));
    ADD(cuGraphAddKernelNode, clone, KERNEL("cloned", LONG)); /* 10 long */
    run_and_destroy(clone);
}

static CUgraph capture_update(const char *name)
{
    CUgraph graph;
    CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    LAUNCH(name, SHORT, stream); /* 20 */
    LAUNCH(name, LONG, stream);  /* 20 long */
    CHECK(cuStreamEndCapture(stream, &graph));
    return graph;
}

static void updated(void)
{
    CUgraphExec executable = run(instantiate(capture_update("stale")));
    CUgraphExecUpdateResultInfo result;
    CHECK(cuGraphExecUpdate(executable, capture_update("updated"), &result));
    run(executable);
}

static void changed(void)
{
    CUgraph graph = new_graph();
    ADD(cuGraphAddKernelNode, graph, KERNEL("disabled", SHORT)); /* 20 */
    CUgraphNode first = last;
    ADD(cuGraphAddMemcpyNode, graph, upload(100), context); /* 30 */
    CUgraphNode copy = last;
    ADD(cuGraphAddKernelNode, graph, KERNEL("stale", LONG)); /* 30 long */
    CUgraphExec executable = run(instantiate(graph));
    CHECK(cuGraphExecKernelNodeSetParams(executable, last, KERNEL("changed", LONG)));
    CHECK(cuGraphExecMemcpyNodeSetParams(executable, copy, upload(200), context));
    CHECK(cuGraphNodeSetEnabled(executable, first, 0));
    run(executable);
    CHECK(cuGraphNodeSetEnabled(executable, first, 1));
    run(executable);
}

static CUgraph child_with(const char *name)
{
    CUgraph child = new_graph();
    ADD(cuGraphAddKernelNode, child, KERNEL(name, LONG)); /* 20 long */
    return child;
}

static void nested(void)
{
    CUgraph child = child_with("child");
    CUgraph graph = new_graph();
    ADD(cuGraphAddKernelNode, graph, KERNEL("parent", SHORT)); /* 20 */
    ADD(cuGraphAddChildGraphNode, graph, child);
    CUgraphNode node = last;
    CHECK(cuGraphDestroy(child));
    CUgraphExec executable = run(instantiate(graph));
    CHECK(cuGraphExecChildGraphNodeSetParams(executable, node, child_with("adopted")));
    run(executable);
}

static void conditional(void)
{
    CUgraph graph = new_graph();
    CUgraphNodeParams branch = {.type = CU_GRAPH_NODE_TYPE_CONDITIONAL};
    branch.conditional = (CUDA_CONDITIONAL_NODE_PARAMS){.size = 1, .ctx = context};
    CHECK(cuGraphConditionalHandleCreate(&branch.conditional.handle, graph, context, 1,
                                         CU_GRAPH_COND_ASSIGN_DEFAULT));
    ADD(cuGraphAddKernelNode, graph, KERNEL("before", LONG));                    /* 10 untimed */
    CHECK(cuGraphAddNode(&last, graph, &(CUgraphNode){last}, NULL, 1, &branch)); /* 10 untimed */
    last = NULL;
    ADD(cuGraphAddKernelNode, branch.conditional.phGraph_out[0], KERNEL("inside", SHORT));
    run_and_destroy(graph);
}

static void pruned(void)
{
    CUgraph graph = new_graph();
    ADD(cuGraphAddKernelNode, graph, KERNEL("destroyed", SHORT));
    CUgraphNode first = last;
    ADD(cuGraphAddKernelNode, graph, KERNEL("kept", LONG)); /* 10 long */
    CHECK(cuGraphDestroyNode(first));
    run_and_destroy(graph);
}

int main(void)
{
    CHECK(cuInit(0));
    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));
    /* clang-format off */
    CHECK(cuModuleLoadData(&module, ".version 7.0\n.target sm_70\n.address_size 64\n"
        ENTRY(captured) ENTRY(built) ENTRY(cloned) ENTRY(stale) ENTRY(updated) ENTRY(disabled)
        ENTRY(changed) ENTRY(parent) ENTRY(child) ENTRY(adopted) ENTRY(before) ENTRY(inside)
        ENTRY(destroyed) ENTRY(kept)));
    /* clang-format on */
    CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    CHECK(cuMemAlloc(&memory, 1024));
    CHECK(cuMemAllocHost(&pinned, 1024));
    pruned();
    captured();
    built_and_cloned();
    updated();
    changed();
    nested();
    conditional();
    puts("{}");
    return 0;
}
