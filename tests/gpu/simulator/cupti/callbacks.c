/* The one subscriber and its callbacks. Only the driver's and the runtime's domains have any. */
/* lint: -I$CUDA/include */
#include <stdatomic.h>
#include <string.h>

#include "tests/gpu/simulator/cupti/parts.h"

static struct CUpti_Subscriber_st {
    atomic_bool is_taken;
    _Atomic CUpti_CallbackFunc function;
    void *_Atomic argument;
    atomic_bool is_enabled[CUPTI_CB_DOMAIN_SIZE][MOST_CALLBACK_IDS];
} only;

CUpti_CallbackDomain domain_of(const struct call *call)
{
    return strncmp(call->site->function, "cuda", 4) == 0 ? CUPTI_CB_DOMAIN_RUNTIME_API
                                                         : CUPTI_CB_DOMAIN_DRIVER_API;
}

/* A runtime function that has several ids gets its newest. */
uint32_t callback_id_of(const struct call *call)
{
    const struct callback_name *names =
        callback_names[domain_of(call) == CUPTI_CB_DOMAIN_RUNTIME_API];
    for (uint32_t id = MOST_CALLBACK_IDS - 1; id && !call->site->id; id--)
        if (names[id].name && strcmp(names[id].function, call->site->function) == 0)
            call->site->id = id;
    return call->site->id;
}

void callbacks_run(struct call *call, CUpti_ApiCallbackSite site, CUcontext context)
{
    CUpti_CallbackDomain domain = domain_of(call);
    uint32_t id = callback_id_of(call);
    CUpti_CallbackFunc function = only.function;
    if (!function || !only.is_enabled[domain][id] ||
        (site == CUPTI_API_EXIT && !call->is_announced))
        return;
    call->is_announced = true;
    function(only.argument, domain, id,
             &(CUpti_CallbackData){.callbackSite = site,
                                   .functionName = call->site->function,
                                   .functionReturnValue = &call->result,
                                   .symbolName = call->kernel,
                                   .context = context,
                                   .contextUid = context ? context->device + 1 : 0,
                                   .correlationData = &call->data,
                                   .correlationId = call->correlation});
}

void callbacks_reset(void)
{
    for (CUpti_CallbackDomain domain = 1; domain < CUPTI_CB_DOMAIN_SIZE; domain++)
        cuptiEnableDomain(0, &only, domain);
    only.function = NULL;
    only.is_taken = false;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc function,
                           void *argument)
{
    CUptiResult status = subscriber ? calls_attach() : CUPTI_ERROR_INVALID_PARAMETER;
    if (status)
        return status;
    if (atomic_exchange(&only.is_taken, true))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    only.argument = argument;
    only.function = function;
    *subscriber = &only;
    return CUPTI_SUCCESS;
}

#if CUPTI_API_VERSION >= 130000
CUptiResult cuptiSubscribe_v2(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc function,
                              void *argument, CUpti_SubscriberParams *parameters)
{
    return cuptiSubscribe(subscriber, function, argument);
}
#endif

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber)
{
    if (subscriber != &only || !only.is_taken)
        return CUPTI_ERROR_INVALID_PARAMETER;
    callbacks_reset();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    if (subscriber != &only || !only.is_taken || !domain || domain >= CUPTI_CB_DOMAIN_SIZE ||
        id >= MOST_CALLBACK_IDS)
        return CUPTI_ERROR_INVALID_PARAMETER;
    only.is_enabled[domain][id] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle subscriber,
                              CUpti_CallbackDomain domain)
{
    CUptiResult status = CUPTI_SUCCESS;
    for (uint32_t id = 1; id < MOST_CALLBACK_IDS && !status; id++)
        status = cuptiEnableCallback(enable, subscriber, domain, id);
    return status;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name)
{
    bool is_runtime = domain == CUPTI_CB_DOMAIN_RUNTIME_API;
    bool is_known = (is_runtime || domain == CUPTI_CB_DOMAIN_DRIVER_API) && id < MOST_CALLBACK_IDS;
    *name = is_known ? callback_names[is_runtime][id].name : NULL;
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}
