/* Follows each thread's current device and context from the calls that change or reveal them. */
#include "hooks/gpu/gpu.h"

/* Pushes beyond this many are counted, but what lies under them is no longer known. */
#define STACK_DEPTH 6

/* Devices are stored plus one. */
struct current {
    uint8_t device;
    uint8_t depth;
    uint8_t pushed[STACK_DEPTH];
};

struct vendor vendors[VENDOR_COUNT];

static THREAD_LOCAL struct current currents[VENDOR_COUNT];

static struct current *current_of(const struct function *function)
{
    return &currents[function->runtime->vendor];
}

uint64_t gpu_device(const struct runtime *runtime)
{
    uint64_t device = currents[runtime->vendor].device;
    return device ? device - 1 : runtime->starts_on_device_0 ? 0 : NO_DEVICE;
}

static void make_current(struct invocation *invocation, const struct function *function,
                         uint64_t device)
{
    current_of(function)->device = device < UINT8_MAX ? (uint8_t)(device + 1) : 0;
    if (device < UINT8_MAX)
        call_set(invocation->call, FIELD_DEVICE, device);
}

static uint64_t device_of(const struct function *function, uint64_t context)
{
    struct handle_value known;
    return handle_map_get(&vendor_of(function)->contexts, context, &known) ? known.first
                                                                           : NO_DEVICE;
}

DECODER(gpu_device_set)
{
    make_current(invocation, function, (uint32_t)argument(invocation, function->at[0]));
}

DECODER(gpu_device_told)
{
    const uint32_t *device = argument_pointer(invocation, function->at[0]);
    if (device)
        make_current(invocation, function, *device);
}

static void note_context(struct invocation *invocation, const struct function *function,
                         bool is_new)
{
    uint64_t context = argument_written(invocation, function->at[0]);
    uint64_t device = (uint32_t)argument(invocation, function->at[1]);
    if (is_new || device_of(function, context) != device) {
        handle_map_create(&vendor_of(function)->contexts, context,
                          (struct handle_value){device, 0});
        atomic_fetch_add_explicit(&hook_contexts, 1, memory_order_relaxed);
    }
    call_set(invocation->call, FIELD_DEVICE, device);
}

static void push(struct current *current)
{
    if (current->depth < STACK_DEPTH)
        current->pushed[current->depth] = current->device;
    if (current->depth < UINT8_MAX)
        current->depth++;
}

DECODER(gpu_context_created)
{
    note_context(invocation, function, true);
    push(current_of(function));
    make_current(invocation, function, (uint32_t)argument(invocation, function->at[1]));
}

DECODER(gpu_context_retained)
{
    note_context(invocation, function, false);
}

DECODER(gpu_context_set)
{
    make_current(invocation, function, device_of(function, argument(invocation, function->at[0])));
}

DECODER(gpu_context_told)
{
    uint64_t device = device_of(function, argument_written(invocation, function->at[0]));
    if (device != NO_DEVICE)
        make_current(invocation, function, device);
}

DECODER(gpu_context_pushed)
{
    push(current_of(function));
    gpu_context_set(invocation, function);
}

DECODER(gpu_context_popped)
{
    struct current *current = current_of(function);
    current->device =
        current->depth && --current->depth < STACK_DEPTH ? current->pushed[current->depth] : 0;
}
