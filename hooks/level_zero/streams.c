/* Level Zero's devices, contexts, queues and lists, and which lists only record their commands. */
#include "hooks/decode.h"
#include "hooks/level_zero/decoders.h"

enum { MAX_DEVICES = 256 };

/* Beside the bits from hook_new_stream(): it is a regular list. */
#define RECORDS ((uint64_t)1)

/* Devices, queues, lists and fences: {the stream and device that a call gets, the device}. */
static struct handle_map places;

static _Atomic uint64_t listed[MAX_DEVICES]; /* the handle of each device */

static NEVER_INLINE void note_capture(struct call *call, uint64_t place)
{
    decode_request_after(call);
    if (level_zero_is_captured(place))
        call_flag(call, FLAG_DEFERRED);
}

static uint64_t locate(struct call *call, const struct function *function, uint64_t handle)
{
    uint64_t place = handle_map_first(&places, handle);
    if (place & RECORDS && function->at[AT_APPENDS])
        call_flag(call, FLAG_DEFERRED);
    else if (UNLIKELY(captures_are_open(&level_zero_captures)) && function->at[AT_APPENDS])
        note_capture(call, place);
    return place & ~RECORDS;
}

/* Not "ze*", which would take in the Sysman, tools and loader interfaces. */
static const char *const patterns[] = {
    "zeCommand*", "zeContext*",  "zeDevice*", "zeDriver*",  "zeEvent*",   "zeExecutable*",
    "zeFabric*",  "zeFence*",    "zeGraph*",  "zeImage*",   "zeKernel*",  "zeMem*",
    "zeModule*",  "zePhysical*", "zeRTAS*",   "zeSampler*", "zeVirtual*", NULL};
static const char *const libraries[] = {"libze_*", NULL};

const struct runtime level_zero_runtime = {
    .api = "level_zero",
    .libraries = libraries,
    .landmarks = {"zeInit", "zeDeviceGet", "zeMemAllocDevice"},
    .has_drivers = true,
    .locate = locate,
    .patterns = patterns,
    .deferred_word = "appended",
    .defer = level_zero_deferred,
    .defers_without_capture = true,
    .timer = &level_zero_timer,
    .timer_sees_hidden_work = true,
    .not_ready = RESULT_NOT_READY};

static struct handle_value place_of(uint64_t handle)
{
    struct handle_value place;
    return handle_map_get(&places, handle, &place) ? place : (struct handle_value){0, NO_DEVICE};
}

/* Threads that list the devices at the same time agree, since each claims the first free slot. */
static uint64_t ordinal_of(uint64_t device)
{
    for (uint64_t ordinal = 0; ordinal < MAX_DEVICES; ordinal++) {
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&listed[ordinal], &found, device) || found == device)
            return ordinal;
    }
    return NO_DEVICE;
}

static void note_devices(const struct invocation *invocation, bool are_parts)
{
    const uint32_t *count = argument_pointer(invocation, 2);
    const uint64_t *devices = argument_pointer(invocation, 3);
    for (uint32_t i = 0; count && devices && i < *count && devices[i]; i++) {
        uint64_t ordinal =
            are_parts ? place_of(argument(invocation, 1)).second : ordinal_of(devices[i]);
        handle_map_create(&places, devices[i],
                          (struct handle_value){place_bits(FIELD_DEVICE, ordinal), ordinal});
    }
}

/* A count of 0 asks only for the number, and leaves the array as it was.
 * The answer is kept in `own_status`, which a function that returns its status does not use. */
DECODER(level_zero_devices_list)
{
    const uint32_t *count = argument_pointer(invocation, 2);
    invocation->own_status = count && *count;
}

DECODER(level_zero_devices_listed)
{
    if (invocation->own_status)
        note_devices(invocation, function->stream != 0);
}

DECODER(level_zero_context_created)
{
    atomic_fetch_add_explicit(&hook_contexts, 1, memory_order_relaxed);
}

DECODER(level_zero_default_context_told)
{
    static struct handle_map seen;
    if (handle_map_first(&seen, invocation->result[0]))
        return;
    handle_map_create(&seen, invocation->result[0], (struct handle_value){1, 0});
    level_zero_context_created(invocation, function);
}

/* The row's stream is the device, or the list that is cloned. */
static void note_stream(struct invocation *invocation, const struct function *function,
                        uint64_t records)
{
    uint64_t device = place_of(argument(invocation, function->stream)).second;
    uint64_t stream = hook_new_stream(device);
    handle_map_create(&places, argument_written(invocation, function->at[0]),
                      (struct handle_value){stream | records, device});
    if (!call_has(invocation->call, FIELD_STREAM))
        decode_set_stream(invocation->call, stream);
    if (device < MAX_DEVICES)
        level_zero_identify(invocation, device, atomic_load(&listed[device]));
}

DECODER(level_zero_queue_created)
{
    note_stream(invocation, function, 0);
}

DECODER(level_zero_list_created)
{
    note_stream(invocation, function, RECORDS);
    level_zero_list_begin(argument_written(invocation, function->at[0]),
                          function->at[1] ? argument(invocation, function->at[1]) : 0);
}

DECODER(level_zero_list_reset)
{
    if (handle_map_first(&places, argument(invocation, 1)) & RECORDS)
        level_zero_list_begin(argument(invocation, 1), 0);
}

void level_zero_number_list(const struct invocation *invocation)
{
    if (call_has(invocation->call, FIELD_STREAM))
        return;
    uint64_t stream = hook_new_stream(NO_DEVICE);
    handle_map_create(&places, argument(invocation, 1), (struct handle_value){stream, NO_DEVICE});
    decode_set_stream(invocation->call, stream);
}

DECODER(level_zero_fence_created)
{
    handle_map_create(&places, argument_written(invocation, 3), place_of(argument(invocation, 1)));
}

/* Before the call, since another thread may get the same handle as soon as it is free. */
DECODER(level_zero_place_destroy)
{
    handle_map_forget(&places, argument(invocation, 1));
    level_zero_list_forget(argument(invocation, 1));
}
