/* Times in ns and rates in bytes per ns. They follow the H200 of docs/real-gpu.md. */
#pragma once

enum {
    QUEUE_DEPTH = 1021,
    STAGED_BYTES = 2 << 20, /* a longer copy from pageable memory waits for its stream */

    /* What a call takes on the host. */
    LAUNCH_CALL_NS = 3550,
    GRAPH_CALL_NS = 1370,
    COPY_CALL_NS = 1370,
    EVENT_CALL_NS = 910,
    UNTIMED_EVENT_CALL_NS = 150,
    ALLOCATION_CALL_NS = 49000,

    /* What work takes on its stream. Only sums were measured, so the parts are our choice. */
    SUBMISSION_NS = 2000, /* from the end of a call until an idle stream sees its work */
    COMPLETION_NS = 1440, /* from the end of work until a waiting call returns */
    GAP_NS = 1000,        /* before each kernel, copy, fill or graph */
    NODE_GAP_NS = 160,
    EMPTY_KERNEL_NS = 360,
    UPLOAD_NS = 1280,
    COPY_NS = 740,
    EVENT_NS = 1330,
    EVENT_AFTER_WORK_NS = 2100,
    UNTIMED_EVENT_NS = 10,

    PINNED_RATE = 55,
    PAGEABLE_UPLOAD_RATE = 8,
    PAGEABLE_DOWNLOAD_RATE = 13,

    /* Not measured. */
    DEVICE_RATE = 2000,
    KERNEL_NS = 1500,
    THREADS_PER_NS = 64,
    NODE_BUILD_NS = 2000,
    TRACED_NODE_NS = 1000, /* on the host, for each node that CUPTI records */
};
