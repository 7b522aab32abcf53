/* Follows each thread's current device and context from the calls that change or reveal them. */
#include "hooks/gpu/gpu.h"

/* The numbers of created contexts. Lower values in an entry are the runtimes' own marks. */
enum { FIRST_CREATED = 2, UNKNOWN_CREATED = UINT16_MAX };

struct vendor vendors[VENDOR_COUNT];

THREAD_LOCAL struct current gpu_currents[VENDOR_COUNT];

static struct current *current_of(const struct function *function)
{
    return &gpu_currents[function->runtime->vendor];
}

/* `context` is a value of vendor->contexts. */
static void make_current(struct invocation *invocation, const struct function *function,
                         struct handle_value context)
{
    bool is_known = context.first < UINT8_MAX;
    current_of(function)->now =
        (struct choice){is_known ? (uint8_t)(context.first + 1) : 0,
                        context.second >= FIRST_CREATED ? (uint16_t)context.second : 0};
    if (is_known)
        call_set(invocation->call, FIELD_DEVICE, context.first);
}

static struct handle_value context_of(const struct function *function, uint64_t handle)
{
    struct handle_value known;
    return handle_map_get(&vendor_of(function)->contexts, handle, &known)
               ? known
               : (struct handle_value){NO_DEVICE, UNKNOWN_CREATED};
}

bool gpu_set_add(_Atomic uint64_t *set, uint64_t device)
{
    uint64_t bit = (uint64_t)1 << device % 64;
    return device < UINT8_MAX &&
           !(atomic_load_explicit(&set[device / 64], memory_order_relaxed) & bit) &&
           !(atomic_fetch_or_explicit(&set[device / 64], bit, memory_order_relaxed) & bit);
}

/* A runtime and the driver beneath it both tell of the same primary context. */
static void count_primary(const struct function *function, uint64_t device)
{
    if (gpu_set_add(vendor_of(function)->counted, device))
        atomic_fetch_add_explicit(&hook_contexts, 1, memory_order_relaxed);
}

DECODER(gpu_device_used)
{
    if (!function->runtime->starts_on_device_0)
        return;
    if (!current_of(function)->now.context)
        count_primary(function, gpu_device(function->runtime));
    gpu_identify(invocation, function, gpu_device(function->runtime));
}

DECODER(gpu_device_set)
{
    uint32_t device = (uint32_t)argument(invocation, function->at[0]);
    make_current(invocation, function, (struct handle_value){device, 0});
    gpu_device_used(invocation, function);
    gpu_identify(invocation, function, device);
}

DECODER(gpu_device_reset)
{
    uint64_t device = function->at[0] ? (uint32_t)argument(invocation, function->at[0])
                                      : gpu_device(function->runtime);
    owned_lose_context(invocation->call, function, device, 0);
}

DECODER(gpu_device_told)
{
    const uint32_t *device = argument_pointer(invocation, function->at[0]);
    uint64_t kind = current_of(function)->now.context;
    if (device)
        make_current(invocation, function, (struct handle_value){*device, kind});
}

static struct handle_value note_context(struct invocation *invocation,
                                        const struct function *function, uint64_t kind)
{
    struct handle_value context = {(uint32_t)argument(invocation, function->at[1]), kind};
    handle_map_create(&vendor_of(function)->contexts, argument_written(invocation, function->at[0]),
                      context);
    call_set(invocation->call, FIELD_DEVICE, context.first);
    gpu_identify(invocation, function, context.first);
    return context;
}

static void push(struct current *current)
{
    if (current->depth < STACK_DEPTH)
        current->pushed[current->depth] = current->now;
    if (current->depth < UINT8_MAX)
        current->depth++;
}

DECODER(gpu_context_created)
{
    uint64_t count = atomic_fetch_add_explicit(&hook_contexts, 1, memory_order_relaxed);
    uint64_t number = FIRST_CREATED + count % (UNKNOWN_CREATED - FIRST_CREATED);
    push(current_of(function));
    make_current(invocation, function, note_context(invocation, function, number));
}

/* A device's first handle is that of its primary context. */
DECODER(gpu_context_retained)
{
    uint64_t before = context_of(function, argument_written(invocation, function->at[0])).first;
    uint64_t device = note_context(invocation, function, 0).first;
    if (gpu_set_add(vendor_of(function)->retained, device) || before == device)
        count_primary(function, device);
    else
        atomic_fetch_add_explicit(&hook_contexts, 1, memory_order_relaxed);
}

/* Whoever made a context known has counted it, so a runtime must not count it as well. */
DECODER(gpu_context_set)
{
    uint64_t handle = argument(invocation, function->at[0]);
    struct handle_value context =
        handle ? context_of(function, handle) : (struct handle_value){NO_DEVICE, 0};
    make_current(invocation, function, context);
    if (function->runtime->starts_on_device_0)
        gpu_device_used(invocation, function);
    else if (context.second < FIRST_CREATED)
        gpu_set_add(vendor_of(function)->counted, context.first);
}

DECODER(gpu_context_told)
{
    struct handle_value context =
        context_of(function, argument_written(invocation, function->at[0]));
    if (context.first != NO_DEVICE)
        make_current(invocation, function, context);
}

DECODER(gpu_context_pushed)
{
    push(current_of(function));
    gpu_context_set(invocation, function);
}

DECODER(gpu_context_popped)
{
    struct current *current = current_of(function);
    current->now = current->depth && --current->depth < STACK_DEPTH
                       ? current->pushed[current->depth]
                       : (struct choice){0};
}
