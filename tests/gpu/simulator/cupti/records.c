/* Makes the activity records of the kinds that are enabled. */
/* lint: -I$CUDA/include */
#include <stdatomic.h>
#include <unistd.h>

#include "tests/gpu/simulator/cupti/parts.h"

#if CUPTI_API_VERSION >= 130000
typedef CUpti_ActivityKernel10 kernel_record;
#else
typedef CUpti_ActivityKernel9 kernel_record;
#endif

enum { MOST_PUSHED = 256 };

static atomic_bool is_enabled[CUPTI_ACTIVITY_KIND_COUNT], is_muted[2][MOST_CALLBACK_IDS];
static _Thread_local struct {
    size_t count;
    uint64_t ids[MOST_PUSHED];
} pushed[CUPTI_EXTERNAL_CORRELATION_KIND_SIZE];

static const uint8_t memory_kinds[] = {[PAGEABLE] = CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE,
                                       [PINNED] = CUPTI_ACTIVITY_MEMORY_KIND_PINNED,
                                       [DEVICE] = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE};

size_t record_size(CUpti_ActivityKind kind)
{
    static const size_t sizes[CUPTI_ACTIVITY_KIND_COUNT] = {
        [CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL] = sizeof(kernel_record),
        [CUPTI_ACTIVITY_KIND_MEMCPY] = sizeof(CUpti_ActivityMemcpy6),
        [CUPTI_ACTIVITY_KIND_MEMCPY2] = sizeof(CUpti_ActivityMemcpyPtoP4),
        [CUPTI_ACTIVITY_KIND_MEMSET] = sizeof(CUpti_ActivityMemset4),
        [CUPTI_ACTIVITY_KIND_DRIVER] = sizeof(CUpti_ActivityAPI),
        [CUPTI_ACTIVITY_KIND_RUNTIME] = sizeof(CUpti_ActivityAPI),
        [CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION] = sizeof(CUpti_ActivityExternalCorrelation)};
    return kind < CUPTI_ACTIVITY_KIND_COUNT ? sizes[kind] : 0;
}

static bool add(const void *record, const struct operation *operation)
{
    if (!is_enabled[((const CUpti_Activity *)record)->kind])
        return false;
    buffers_add(record, operation);
    return true;
}

bool record_operation(const struct operation *operation, uint32_t correlation)
{
    static const uint8_t directions[2][2] = {
        {CUPTI_ACTIVITY_MEMCPY_KIND_HTOH, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD},
        {CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, CUPTI_ACTIVITY_MEMCPY_KIND_DTOD}};
    const struct work *work = &operation->work;
    const unsigned *grid = work->shape.grid, *block = work->shape.block;
    struct location from = work->source, to = work->target;
    uint32_t device = operation->stream->context->device;
#define ADD(Record, KIND, ...)                                                                     \
    add(&(Record){CUPTI_ACTIVITY_KIND_##KIND, .deviceId = device, .contextId = device + 1,         \
                  .streamId = operation->stream->number, .correlationId = correlation,             \
                  .graphNodeId = operation->node_id, .graphId = operation->node_id >> 32,          \
                  __VA_ARGS__},                                                                    \
        operation)
    if (work->kind == KERNEL)
        return ADD(kernel_record, CONCURRENT_KERNEL, .name = work->name, .registersPerThread = 32,
                   .gridX = grid[0], .gridY = grid[1], .gridZ = grid[2], .blockX = block[0],
                   .blockY = block[1], .blockZ = block[2]);
    if (work->kind == FILL)
        return ADD(CUpti_ActivityMemset4, MEMSET, .bytes = work->bytes, .value = work->pattern,
                   .memoryKind = memory_kinds[to.place]);
    if (work->kind != COPY)
        return false;
    if (from.place == DEVICE && to.place == DEVICE && from.device != to.device)
        return ADD(CUpti_ActivityMemcpyPtoP4, MEMCPY2, .bytes = work->bytes,
                   .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP, .srcKind = memory_kinds[DEVICE],
                   .dstKind = memory_kinds[DEVICE], .srcDeviceId = from.device,
                   .dstDeviceId = to.device);
    return ADD(CUpti_ActivityMemcpy6, MEMCPY, .bytes = work->bytes,
               .copyKind = directions[from.place == DEVICE][to.place == DEVICE],
               .srcKind = memory_kinds[from.place], .dstKind = memory_kinds[to.place]);
}

static CUpti_ActivityKind kind_of(const struct call *call)
{
    bool is_runtime = domain_of(call) == CUPTI_CB_DOMAIN_RUNTIME_API;
    CUpti_ActivityKind kind = is_runtime ? CUPTI_ACTIVITY_KIND_RUNTIME : CUPTI_ACTIVITY_KIND_DRIVER;
    bool is_recorded = is_enabled[kind] && !is_muted[is_runtime][callback_id_of(call)];
    return is_recorded ? kind : CUPTI_ACTIVITY_KIND_INVALID;
}

/* Kineto needs these before the records of the call's operations. */
void record_external_ids(const struct call *call)
{
    if (!kind_of(call))
        return;
    for (int i = 0; i < CUPTI_EXTERNAL_CORRELATION_KIND_SIZE; i++)
        if (pushed[i].count)
            add(&(CUpti_ActivityExternalCorrelation){CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION, i,
                                                     pushed[i].ids[pushed[i].count - 1],
                                                     call->correlation},
                NULL);
}

void record_call(const struct call *call)
{
    CUpti_ActivityKind kind = kind_of(call);
    if (kind)
        add(&(CUpti_ActivityAPI){kind, callback_id_of(call), call->start, timestamp_now(), getpid(),
                                 (uint32_t)pthread_self(), call->correlation, call->result},
            NULL);
}

static CUptiResult set_kind(CUpti_ActivityKind kind, bool is_on)
{
    CUptiResult status =
        kind < CUPTI_ACTIVITY_KIND_COUNT ? calls_attach() : CUPTI_ERROR_INVALID_KIND;
    if (!status)
        is_enabled[kind] = is_on;
    return status;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    return set_kind(kind, true);
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    return set_kind(kind, false);
}

static CUptiResult set_function(bool is_runtime, CUpti_CallbackId id, bool is_on)
{
    if (id >= MOST_CALLBACK_IDS)
        return CUPTI_ERROR_INVALID_PARAMETER;
    is_muted[is_runtime][id] = !is_on;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableDriverApi(CUpti_CallbackId id, uint8_t enable)
{
    return set_function(false, id, enable);
}

CUptiResult cuptiActivityEnableRuntimeApi(CUpti_CallbackId id, uint8_t enable)
{
    return set_function(true, id, enable);
}

CUptiResult cuptiActivityPushExternalCorrelationId(CUpti_ExternalCorrelationKind kind, uint64_t id)
{
    if (kind >= CUPTI_EXTERNAL_CORRELATION_KIND_SIZE || pushed[kind].count == MOST_PUSHED)
        return CUPTI_ERROR_INVALID_PARAMETER;
    pushed[kind].ids[pushed[kind].count++] = id;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityPopExternalCorrelationId(CUpti_ExternalCorrelationKind kind, uint64_t *id)
{
    if (kind >= CUPTI_EXTERNAL_CORRELATION_KIND_SIZE)
        return CUPTI_ERROR_INVALID_PARAMETER;
    if (!pushed[kind].count)
        return CUPTI_ERROR_QUEUE_EMPTY;
    pushed[kind].count--;
    if (id)
        *id = pushed[kind].ids[pushed[kind].count];
    return CUPTI_SUCCESS;
}
