/* Follows the calls of the driver and the runtime, and gives each its correlation id. */
/* lint: -I$CUDA/include */
#include "tests/gpu/simulator/cupti/parts.h"

static struct tracing *_Atomic driver;
static _Atomic uint32_t correlations;
static _Thread_local struct call *innermost;

/* Where a function is written with another of its API, the program made only the outer call. */
static void announce(struct call *call, CUpti_ApiCallbackSite site)
{
    if (!call->outer || domain_of(call->outer) != domain_of(call))
        callbacks_run(call, site, driver->current_context());
}

static void enter(struct call *call)
{
    call->outer = innermost;
    call->correlation = innermost ? innermost->correlation : ++correlations;
    if (!innermost) {
        call->start = timestamp_now();
        record_external_ids(call);
    }
    innermost = call;
    announce(call, CUPTI_API_ENTER);
}

/* A call adds its operations without letting go of the lock, so they lie side by side. */
static void record_operations(const struct call *call)
{
    uint64_t end = time_of(CLOCK_MONOTONIC);
    for (const struct operation *each = call->first; each <= call->last; each++)
        if (record_operation(each, call->correlation) && each->graph_launch)
            end += TRACED_NODE_NS;
    while (time_of(CLOCK_MONOTONIC) < end)
        continue;
}

static void leave(struct call *call)
{
    if (call->first)
        record_operations(call);
    announce(call, CUPTI_API_EXIT);
    innermost = call->outer;
    if (!innermost)
        record_call(call);
}

static void count_call(void)
{
    if (!innermost)
        correlations++;
}

static void note_operation(const struct operation *operation)
{
    if (!innermost || operation->work.kind > FILL)
        return;
    if (!innermost->first)
        innermost->first = operation;
    innermost->last = operation;
}

CUptiResult calls_attach(void)
{
    static const struct tracer tracer = {enter, leave, count_call, note_operation};
    const char *error = getenv("SIMULATED_CUPTI_ERROR");
    if (error)
        return (CUptiResult)strtol(error, NULL, 10);
    if (!driver)
        driver = tracing_find();
    if (!driver)
        return CUPTI_ERROR_UNKNOWN;
    driver->tracer = &tracer;
    return CUPTI_SUCCESS;
}
