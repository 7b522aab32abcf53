/* Describes the Ascend runtime, and follows the default context that each device has. */
#include "hooks/ascend/decoders.h"
#include "hooks/gpu/timer.h"

/* In the second word of a context's entry. */
#define IS_DEFAULT 1

static const char *const patterns[] = {"aclrt*", "aclmdl*", "aclop*", "aclnn*", "Hccl*", NULL};

/* Not libacl.so, which is for the permissions of files. */
static const char *const libraries[] = {
    "libascendcl[-.]*", "libacl_*",           "libhccl[-._]*",
    "libhcomm[-.]*",    "libmsprofiler[-.]*", "libms_tools_ext[-.]*",
    "libopapi[-._]*",   "libcust_opapi[-.]*", "libaclnn_*",
    "libnnopbase[-.]*", "liblcal[-.]*",       NULL};

const struct runtime ascend_runtime = {.api = "ascend",
                                       .libraries = libraries,
                                       .landmarks = {"aclrtMalloc", "aclrtFree", "aclrtSetDevice"},
                                       .not_initialized = 100001 /* ACL_ERROR_UNINITIALIZE */,
                                       .deferred_word = "captured",
                                       .locate = ascend_locate,
                                       .defer = ascend_deferred,
                                       .patterns = patterns,
                                       .operators = &aclnn_operators,
                                       .timer = &gpu_timer,
                                       .times_by_events = true,
                                       .vendor = VENDOR_HUAWEI};

/* The first use of a device makes its default context. */
DECODER(ascend_device_set)
{
    static _Atomic uint64_t used[4];
    if (gpu_set_add(used, (uint32_t)argument(invocation, function->at[0])))
        atomic_fetch_add_explicit(&hook_contexts, 1, memory_order_relaxed);
    gpu_device_set(invocation, function);
}

/*
 * Only this call reveals a default context, which frameworks then hand to their other threads.
 * After a reset the same handle may belong to another device, so the thread's device decides.
 */
DECODER(ascend_context_told)
{
    struct handle_map *contexts = &vendor_of(function)->contexts;
    uint64_t context = argument_written(invocation, function->at[0]);
    uint64_t device = gpu_device(function->runtime);
    struct handle_value known;
    if (device != NO_DEVICE && (!handle_map_get(contexts, context, &known) ||
                                (known.second == IS_DEFAULT && known.first != device)))
        handle_map_create(contexts, context, (struct handle_value){device, IS_DEFAULT});
    gpu_context_told(invocation, function);
}

DECODER(ascend_context_destroy)
{
    handle_map_forget(&vendor_of(function)->contexts, argument(invocation, function->at[0]));
}

/* aclrtPhysicalMemProp names the device, whatever the thread's is. */
DECODER(ascend_physical_created)
{
    enum { LOCATION_ID = 3, LOCATION_TYPE, TYPE_DEVICE = 1 };
    const uint32_t *properties = argument_pointer(invocation, 3);
    if (properties && properties[LOCATION_TYPE] == TYPE_DEVICE)
        owned_gain_on(invocation->call, function, argument_written(invocation, 1),
                      properties[LOCATION_ID], 0);
}
