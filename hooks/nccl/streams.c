/* Finds a collective's stream among CUDA's or HIP's: NCCL and RCCL have the same function names. */
#include "hooks/gpu/gpu.h"
#include "hooks/nccl/decoders.h"

static const struct runtime layers[] = {{.vendor = VENDOR_NVIDIA}, {.vendor = VENDOR_AMD}};

/* A collective, as each vendor's own rows would describe it. */
static const struct function collectives[] = {
    {.runtime = &layers[0], .category = CATEGORY_COLLECTIVE, .stream = 1},
    {.runtime = &layers[1], .category = CATEGORY_COLLECTIVE, .stream = 1},
};

/* The default stream's device is the communicator's, which need not be the thread's. */
static uint64_t locate(struct call *call, const struct function *function, uint64_t handle)
{
    if (handle <= HANDLE_LEGACY)
        return place_bits(FIELD_STREAM, 0);
    for (size_t i = 0; i < COUNT_OF(collectives); i++)
        if (handle_map_first(&vendor_of(&collectives[i])->streams, handle))
            return gpu_locate(call, &collectives[i], handle);
    return 0;
}

static const char *const libraries[] = {"libnccl[-.]*", "librccl[-.]*", NULL};

const struct runtime nccl_runtime = {
    .libraries = libraries,
    .locate = locate,
    .deferred_word = "captured",
    .not_ready = 7, /* ncclInProgress */
};
