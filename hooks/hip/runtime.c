/* What holds for every function of HIP, its resolvers, and its contexts. */
#include <string.h>

#include "hooks/gpu/timer.h"
#include "hooks/hip/decoders.h"

#define LONGEST_NAME 120

static const char *const patterns[] = {"hip[A-Z]*", NULL};
static const char *const libraries[] = {"libamdhip64[-.]*", "libhip_hcc[-.]*", NULL};

const struct runtime hip_runtime = {.api = "hip",
                                    .libraries = libraries,
                                    .landmarks = {"hipMalloc", "hipFree", "hipSetDevice"},
                                    .locate = gpu_locate,
                                    .patterns = patterns,
                                    .deferred_word = "captured",
                                    .defer = gpu_node_captured,
                                    .not_ready = CUDA_NOT_READY,
                                    .timer = &gpu_timer,
                                    .times_by_events = true,
                                    .vendor = VENDOR_AMD,
                                    .starts_on_device_0 = true,
                                    .registers_kernels = true};

/* The version and flags may have made the runtime pick another symbol. Its address tells which. */
DECODER(hip_resolved)
{
    static const char suffixes[][8] = {"_spt", "R0600"};
    const char *name = argument_pointer(invocation, 1);
    uintptr_t *result = (uintptr_t *)argument(invocation, 2);
    if (!name || !result || !*result)
        return;
    char symbol[LONGEST_NAME + sizeof(suffixes[0])];
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(suffixes) && length <= LONGEST_NAME; i++) {
        memcpy(symbol, name, length + 1);
        memcpy(symbol + length, suffixes[i], sizeof(suffixes[i]));
        if (invocation->linker->sibling(*result, symbol) == *result) {
            name = symbol;
            break;
        }
    }
    *result = invocation->linker->wrap(&hip_runtime, name, *result);
}

/* A context is only another name for its device, and a null one leaves the device as it is. */
DECODER(hip_context_set)
{
    if (argument(invocation, function->at[0]))
        gpu_context_set(invocation, function);
}

DECODER(hip_context_told)
{
    handle_map_create(&vendor_of(function)->contexts, argument_written(invocation, 1),
                      (struct handle_value){gpu_device(&hip_runtime), 0});
}
