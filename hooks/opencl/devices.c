/* OpenCL's devices, contexts, queues and extension pointers. */
#include <string.h>

#include "hooks/decode.h"
#include "hooks/opencl/decoders.h"
#include "hooks/opencl/query.h"
#include "hooks/pci.h"

enum { MAX_PLATFORMS = 32, MAX_DEVICES = 128, MAX_PARTITION_DEPTH = 8 };

/*
 * Neither is ever forgotten: a program may get one back from an event or a buffer after its own
 * last release. A new object at the same address replaces the old.
 */
struct handle_map opencl_queues;
static struct handle_map contexts; /* {the only device, or NO_DEVICE} */

static uint64_t locate(struct call *call, const struct function *function, uint64_t queue)
{
    return handle_map_first(&opencl_queues, queue);
}

/* The loader, and the drivers that a program can use without one. */
static const char *const libraries[] = {
    "libOpenCL[-.]*",  "libpocl[-.]*",      "libamdocl*", "libintelocl[-.]*",
    "lib[Mm]ali[-.]*", "libGLES_mali[-.]*", NULL};

const struct runtime opencl_runtime = {
    .api = "opencl",
    .libraries = libraries,
    .landmarks = {"clGetPlatformIDs", "clCreateBuffer", "clFinish"},
    .locate = locate,
    .has_drivers = true,
    .timer_measures_itself = true,
    .timer = &opencl_timer};

typedef int32_t platform_list(uint32_t size, uint64_t *platforms, uint32_t *count);
typedef int32_t device_list(uint64_t platform, uint64_t type, uint32_t size, uint64_t *devices,
                            uint32_t *count);

static uint64_t root_ordinal(const struct invocation *invocation, uint64_t device)
{
    platform_list *list_platforms = (platform_list *)opencl_sibling(invocation, "clGetPlatformIDs");
    device_list *list_devices = (device_list *)opencl_sibling(invocation, "clGetDeviceIDs");
    uint64_t platforms[MAX_PLATFORMS];
    uint32_t platform_count = 0;
    if (!list_platforms || !list_devices ||
        list_platforms(MAX_PLATFORMS, platforms, &platform_count) != 0)
        return NO_DEVICE;

    uint64_t ordinal = 0;
    for (uint32_t p = 0; p < LESSER(platform_count, MAX_PLATFORMS); p++) {
        uint64_t devices[MAX_DEVICES];
        uint32_t count = 0;
        if (list_devices(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, devices, &count) != 0)
            continue;
        for (uint32_t d = 0; d < LESSER(count, MAX_DEVICES); d++)
            if (devices[d] == device)
                return ordinal + d;
        ordinal += count;
    }
    return NO_DEVICE;
}

/* AMD's driver has only a query of its own, which leaves out the domain. */
static bool read_bus(info_function *get, uint64_t device, const char *extensions,
                     struct device_facts *facts)
{
    enum { TOPOLOGY_AMD = 0x4037, TOPOLOGY_TYPE_PCIE = 1 };
    uint32_t bus[4] = {0};
    if (strstr(extensions, "cl_khr_pci_bus_info") &&
        get(device, CL_DEVICE_PCI_BUS_INFO_KHR, sizeof(bus), bus, NULL) == 0) {
        facts->domain = bus[0];
        facts->bus = bus[1];
        facts->slot = bus[2];
        facts->function = bus[3];
        return true;
    }
    struct {
        uint32_t type;
        uint8_t unused[17], bus, slot, function;
    } topology = {0};
    if (!strstr(extensions, "cl_amd_device_attribute_query") ||
        get(device, TOPOLOGY_AMD, sizeof(topology), &topology, NULL) != 0 ||
        topology.type != TOPOLOGY_TYPE_PCIE)
        return false;
    facts->bus = topology.bus;
    facts->slot = topology.slot;
    facts->function = topology.function;
    return pci_find_domain("/sys/bus/pci/drivers/amdgpu", facts);
}

/* Only what the device lists is asked for: a runtime may complain aloud of anything else. */
static void describe(const struct invocation *invocation, uint64_t device, uint64_t ordinal)
{
    static struct handle_map described; /* {its ordinal plus one} */
    if (handle_map_first(&described, device) == ordinal + 1)
        return;
    handle_map_create(&described, device, (struct handle_value){ordinal + 1, 0});
    info_function *get = (info_function *)opencl_sibling(invocation, "clGetDeviceInfo");
    size_t name_size = 0;
    size_t list_size = 0;
    char *name = opencl_text(get, device, CL_DEVICE_NAME, &name_size);
    char *list = opencl_text(get, device, CL_DEVICE_EXTENSIONS, &list_size);
    struct device_facts facts = {.ordinal = ordinal, .name = name};
    uint8_t uuid[UUID_SIZE];
    facts.has_bus = list && read_bus(get, device, list, &facts);
    if (list && strstr(list, "cl_khr_device_uuid") &&
        get(device, CL_DEVICE_UUID_KHR, sizeof(uuid), uuid, NULL) == 0)
        facts.uuid = uuid;
    facts.is_cpu = opencl_info((uintptr_t)get, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU;
    hook_describe_device(&opencl_runtime, &facts);
    opencl_text_free(name, name_size);
    opencl_text_free(list, list_size);
}

/* A partition of a device counts as that device. */
static uint64_t device_ordinal(const struct invocation *invocation, uint64_t device)
{
    for (int depth = 0; device && depth < MAX_PARTITION_DEPTH; depth++) {
        uint64_t ordinal = root_ordinal(invocation, device);
        if (ordinal != NO_DEVICE) {
            describe(invocation, device, ordinal);
            return ordinal;
        }
        device = opencl_info(opencl_sibling(invocation, "clGetDeviceInfo"), device,
                             CL_DEVICE_PARENT_DEVICE);
    }
    return NO_DEVICE;
}

DECODER(opencl_context_created)
{
    uint64_t context = invocation->result[0];
    info_function *get = (info_function *)opencl_sibling(invocation, "clGetContextInfo");
    size_t size = 0;
    uint64_t device = 0;
    if (get && get(context, CL_CONTEXT_DEVICES, 0, NULL, &size) == 0 && size == sizeof(device))
        device = opencl_info((uintptr_t)get, context, CL_CONTEXT_DEVICES);
    handle_map_create(&contexts, context,
                      (struct handle_value){device_ordinal(invocation, device), 0});
    opencl_context_device(invocation->call, context);
    atomic_fetch_add_explicit(&hook_contexts, 1, memory_order_relaxed);
}

void opencl_context_device(struct call *call, uint64_t context)
{
    struct handle_value known;
    if (handle_map_get(&contexts, context, &known) && known.first != NO_DEVICE)
        call_set(call, FIELD_DEVICE, known.first);
}

DECODER(opencl_queue_created)
{
    uint64_t stream = hook_new_stream(device_ordinal(invocation, argument(invocation, 2)));
    handle_map_create(&opencl_queues, invocation->result[0], (struct handle_value){stream, 0});
    decode_set_stream(invocation->call, stream);
}

DECODER(opencl_resolved)
{
    const char *name = argument_pointer(invocation, function->at[0]);
    if (invocation->result[0] && name)
        invocation->result[0] =
            invocation->linker->wrap(&opencl_runtime, name, invocation->result[0]);
}
