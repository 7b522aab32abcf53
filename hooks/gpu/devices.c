/* Follows each thread's current device and context from the calls that change or reveal them. */
#include "hooks/gpu/gpu.h"

/* In the second word of a context's entry, whose other values are the runtimes' own. */
#define CONTEXT_CREATED UINT64_MAX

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
    current_of(function)->now = (struct choice){is_known ? (uint8_t)(context.first + 1) : 0,
                                                context.second == CONTEXT_CREATED};
    if (is_known)
        call_set(invocation->call, FIELD_DEVICE, context.first);
}

static struct handle_value context_of(const struct function *function, uint64_t handle)
{
    struct handle_value known;
    return handle_map_get(&vendor_of(function)->contexts, handle, &known)
               ? known
               : (struct handle_value){NO_DEVICE, CONTEXT_CREATED};
}

/* Returns whether the device was new to the set. */
static bool set_add(_Atomic uint64_t *set, uint64_t device)
{
    uint64_t bit = (uint64_t)1 << device % 64;
    return device < UINT8_MAX &&
           !(atomic_load_explicit(&set[device / 64], memory_order_relaxed) & bit) &&
           !(atomic_fetch_or_explicit(&set[device / 64], bit, memory_order_relaxed) & bit);
}

/* A runtime and the driver beneath it both tell of the same primary context. */
static void count_primary(const struct function *function, uint64_t device)
{
    if (set_add(vendor_of(function)->counted, device))
        atomic_fetch_add_explicit(&hook_contexts, 1, memory_order_relaxed);
}

DECODER(gpu_device_used)
{
    if (function->runtime->starts_on_device_0 && !current_of(function)->now.is_created)
        count_primary(function, gpu_device(function->runtime));
}

DECODER(gpu_device_set)
{
    uint32_t device = (uint32_t)argument(invocation, function->at[0]);
    make_current(invocation, function, (struct handle_value){device, 0});
    gpu_device_used(invocation, function);
}

DECODER(gpu_device_told)
{
    const uint32_t *device = argument_pointer(invocation, function->at[0]);
    uint64_t kind = current_of(function)->now.is_created ? CONTEXT_CREATED : 0;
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
    atomic_fetch_add_explicit(&hook_contexts, 1, memory_order_relaxed);
    push(current_of(function));
    make_current(invocation, function, note_context(invocation, function, CONTEXT_CREATED));
}

/* A device's first handle is that of its primary context. */
DECODER(gpu_context_retained)
{
    uint64_t before = context_of(function, argument_written(invocation, function->at[0])).first;
    uint64_t device = note_context(invocation, function, 0).first;
    if (set_add(vendor_of(function)->retained, device) || before == device)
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
    else if (context.second != CONTEXT_CREATED)
        set_add(vendor_of(function)->counted, context.first);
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
