/* Intel CM's devices and queues. */
#include "hooks/cm/decoders.h"
#include "hooks/decode.h"

/* Devices and queues: {the stream and device that a call on it gets, the adapter}. */
static struct handle_map places;

static uint64_t locate(struct call *call, const struct function *function, uint64_t object)
{
    return handle_map_first(&places, object);
}

/* The methods have no pattern: it would match the library's private ones too. */
static const char *const patterns[] = {"CMRT_*", NULL};
static const char *const libraries[] = {"libigfxcmrt*", NULL};

const struct runtime cm_runtime = {.api = "cm",
                                   .libraries = libraries,
                                   .locate = locate,
                                   .patterns = patterns,
                                   .calls_itself_for_host = true};

/* A display, or the options of CreateCmDeviceEx, choose an adapter that the call does not reveal.
 */
static uint64_t adapter_of(const struct invocation *invocation, const uint8_t *at)
{
    if (at[0])
        return (uint32_t)argument(invocation, at[0]);
    return at[1] && !argument(invocation, at[1]) ? 0 : NO_DEVICE;
}

DECODER(cm_device_created)
{
    uint64_t adapter = adapter_of(invocation, function->at);
    uint64_t place = place_bits(FIELD_DEVICE, adapter);
    handle_map_create(&places, argument_written(invocation, 1),
                      (struct handle_value){place, adapter});
    decode_set_stream(invocation->call, place);
    atomic_fetch_add_explicit(&hook_contexts, 1, memory_order_relaxed);
}

/* A device gives out the same render queue each time it is asked for one. */
DECODER(cm_queue_created)
{
    uint64_t queue = argument_written(invocation, 2);
    struct handle_value place;
    if (!handle_map_get(&places, queue, &place)) {
        if (!handle_map_get(&places, argument(invocation, 1), &place))
            place.second = NO_DEVICE;
        place.first = hook_new_stream(place.second);
        handle_map_create(&places, queue, place);
    }
    decode_set_stream(invocation->call, place.first);
}

DECODER(cm_object_destroy)
{
    handle_map_forget(&places, argument(invocation, 1));
}
