/* A Level Zero driver for the real loader. It prints what each call gets, and follows no address.
 */
/* lint: -I/usr/include/level_zero */
#include <stdio.h>
#include <string.h>

#include "tests/mocks/level_zero.h"
#include "tests/mocks/level_zero_tables.h"

#define W(value) ((uint64_t)(uintptr_t)(value))
#define LOG(...)                                                                                   \
    log_call(__func__, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / 8)
#define LIST ze_command_list_handle_t list
#define CONTEXT ze_context_handle_t context
#define DEVICE ze_device_handle_t device
#define EVENTS ze_event_handle_t signal, uint32_t waits, ze_event_handle_t *awaited
#define LOG_APPEND(...) LOG(W(list), __VA_ARGS__, W(signal), waits, waits ? W(awaited[0]) : 0)

static ze_result_t log_call(const char *name, const uint64_t *words, size_t count)
{
    printf("%s", name);
    for (size_t i = 0; i < count; i++)
        printf(" %lx", words[i]);
    printf("\n");
    return ZE_RESULT_SUCCESS;
}

static void *fresh(void)
{
    static uintptr_t last = 0x100000000;
    return (void *)(last += 0x100000);
}

static ze_result_t enumerate(uint32_t *count, void *handles, uint32_t total, uintptr_t first)
{
    for (uint32_t i = 0; handles && i < *count && i < total; i++)
        ((void **)handles)[i] = (void *)(first + 0x10 * i);
    *count = *count && *count < total ? *count : total;
    return ZE_RESULT_SUCCESS;
}

/* One function a row: its name, parameters and statements. */
#define MOCK(name, parameters, ...)                                                                \
    static ze_result_t name parameters                                                             \
    {                                                                                              \
        __VA_ARGS__;                                                                               \
    }
#define CREATE(name, description, handle)                                                          \
    MOCK(name, (CONTEXT, DEVICE, description * d, handle * made), *made = fresh();                 \
         return LOG(W(context), W(device), d->stype))

/* clang-format off */
MOCK(init, (ze_init_flags_t flags), return ZE_RESULT_SUCCESS)
MOCK(drivers, (uint32_t *count, ze_driver_handle_t *all), return enumerate(count, all, 1, 0x1000))
MOCK(init_drivers, (uint32_t *count, ze_driver_handle_t *all, void *d), return drivers(count, all))
MOCK(properties, (ze_driver_handle_t driver, ze_driver_properties_t *p), return ZE_RESULT_SUCCESS)
MOCK(extensions, (ze_driver_handle_t driver, uint32_t *count, ze_driver_extension_properties_t *p),
     return enumerate(count, NULL, 0, 0))
MOCK(devices, (ze_driver_handle_t driver, uint32_t *count, ze_device_handle_t *all),
     return enumerate(count, all, 2, 0x2000))
MOCK(parts, (DEVICE, uint32_t *count, ze_device_handle_t *all),
     return enumerate(count, all, 2, W(device) << 4))
MOCK(describe, (DEVICE, ze_device_properties_t *p), memset(&p->uuid, W(device) >> 4 & 0xf, sizeof(p->uuid));
     memcpy(p->name, "Mock", 5); return p->stype != ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES)
MOCK(locate, (DEVICE, ze_pci_ext_properties_t *p), p->address = (ze_pci_address_ext_t){1, W(device) >> 4 & 0xf, 2, 3};
     return p->stype != ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES)
MOCK(new_context, (ze_driver_handle_t driver, const ze_context_desc_t *d, ze_context_handle_t *made),
     *made = fresh(); return LOG(W(driver), d->stype))
CREATE(new_queue, const ze_command_queue_desc_t, ze_command_queue_handle_t)
CREATE(new_list, const ze_command_list_desc_t, ze_command_list_handle_t)
CREATE(new_immediate, const ze_command_queue_desc_t, ze_command_list_handle_t)
CREATE(new_image, const ze_image_desc_t, ze_image_handle_t)
CREATE(new_physical, ze_physical_mem_desc_t, ze_physical_mem_handle_t)
MOCK(free_image, (ze_image_handle_t image), return LOG(W(image)))
MOCK(new_fence, (ze_command_queue_handle_t queue, const ze_fence_desc_t *d, ze_fence_handle_t *made),
     *made = fresh(); return LOG(W(queue), d->stype))
MOCK(await_fence, (ze_fence_handle_t fence, uint64_t timeout), LOG(W(fence), timeout);
     return timeout ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY)
MOCK(execute, (ze_command_queue_handle_t queue, uint32_t count, ze_command_list_handle_t *lists,
     ze_fence_handle_t fence), return LOG(W(queue), count, W(lists[0]), W(fence)))
MOCK(close_list, (LIST), return LOG(W(list)))
MOCK(on_device, (CONTEXT, const ze_device_mem_alloc_desc_t *d, size_t size, size_t alignment, DEVICE,
     void **made), *made = fresh(); LOG(W(context), d->stype, size, alignment, W(device));
     return size >> 40 ? ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY : ZE_RESULT_SUCCESS)
MOCK(on_host, (CONTEXT, const ze_host_mem_alloc_desc_t *d, size_t size, size_t alignment, void **made),
     *made = fresh(); return LOG(W(context), d->stype, size, alignment))
MOCK(shared, (CONTEXT, const ze_device_mem_alloc_desc_t *d, const ze_host_mem_alloc_desc_t *h,
     size_t size, size_t alignment, DEVICE, void **made),
     *made = fresh(); return LOG(W(context), d->stype, h->stype, size, alignment, W(device)))
MOCK(release, (CONTEXT, void *pointer), return LOG(W(context), W(pointer)))
MOCK(map, (CONTEXT, const void *at, size_t size, ze_physical_mem_handle_t memory, size_t offset,
     ze_memory_access_attribute_t access), return LOG(W(context), W(at), size, W(memory), offset, access))
MOCK(global, (ze_module_handle_t module, const char *name, size_t *size, void **at),
     *size = 64; *at = fresh(); return LOG(W(module), strlen(name)))
/* Every kernel gets the same handle, as one does after another was destroyed. */
MOCK(new_kernel, (ze_module_handle_t module, const ze_kernel_desc_t *d, ze_kernel_handle_t *made),
     *made = (void *)0x3000; return LOG(W(module), strlen(d->pKernelName)))
MOCK(free_kernel, (ze_kernel_handle_t kernel), return LOG(W(kernel)))
MOCK(group_size, (ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z), LOG(W(kernel), x, y, z);
     return x > 1024 ? ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION : ZE_RESULT_SUCCESS)
MOCK(launch, (LIST, ze_kernel_handle_t kernel, const ze_group_count_t *groups, EVENTS),
     LOG_APPEND(W(kernel)); return groups ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_NULL_POINTER)
MOCK(launch_by_value, (LIST, ze_kernel_handle_t kernel, ze_group_count_t groups, ze_group_count_t size,
     void **arguments, const void *next, EVENTS),
     return LOG_APPEND(W(kernel), groups.groupCountZ, size.groupCountZ, W(arguments), W(next)))
MOCK(barrier, (LIST, EVENTS), return LOG_APPEND(0))
MOCK(copy, (LIST, void *to, const void *from, size_t size, EVENTS),
     return LOG_APPEND(W(to), W(from), size))
MOCK(copy_across, (LIST, void *to, CONTEXT, const void *from, size_t size, EVENTS),
     return LOG_APPEND(W(to), W(context), W(from), size))
MOCK(copy_region, (LIST, void *to, const ze_copy_region_t *a, uint32_t row_a, uint32_t slice_a,
     const void *from, const ze_copy_region_t *b, uint32_t row_b, uint32_t slice_b, EVENTS),
     return LOG_APPEND(W(to), a->width, row_a, slice_a, W(from), b->width, row_b, slice_b))
MOCK(fill, (LIST, void *to, const void *pattern, size_t pattern_size, size_t size, EVENTS),
     return LOG_APPEND(W(to), *(const char *)pattern, pattern_size, size))
MOCK(copy_image, (LIST, ze_image_handle_t to, ze_image_handle_t from, EVENTS),
     return LOG_APPEND(W(to), W(from)))
MOCK(copy_part, (LIST, ze_image_handle_t to, ze_image_handle_t from, const ze_image_region_t *a,
     const ze_image_region_t *b, EVENTS), return LOG_APPEND(W(to), W(from), !a, !b))
MOCK(read_image, (LIST, void *to, ze_image_handle_t from, const ze_image_region_t *region, EVENTS),
     return LOG_APPEND(W(to), W(from), !region))
MOCK(write_image, (LIST, ze_image_handle_t to, const void *from, const ze_image_region_t *region, EVENTS),
     return LOG_APPEND(W(to), W(from), !region))
MOCK(new_view, (CONTEXT, DEVICE, const ze_image_desc_t *d, ze_image_handle_t image, ze_image_handle_t *made),
     *made = fresh(); return LOG(W(context), W(device), d->width, W(image)))
MOCK(clone_list, (LIST, ze_command_list_handle_t *made), *made = fresh(); return LOG(W(list)))
MOCK(capture, (LIST), return LOG(W(list)))
MOCK(vendors_own, (uint64_t value), return LOG(value))
MOCK(extension, (ze_driver_handle_t driver, const char *name, void **found),
     *found = strcmp(name, "zexMockFunction") != 0 ? NULL : (void *)vendors_own;
     return *found ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ARGUMENT)
/* clang-format on */

#if !defined(ZE_COMMAND_LIST_CLONE_EXP_NAME)
typedef void ze_command_list_exp_dditable_t;
#endif

TABLE(Global, global, SINCE(10, 1, init_drivers), t->pfnInit = init)
TABLE(Driver, driver, , t->pfnGet = drivers, t->pfnGetProperties = properties,
      t->pfnGetExtensionProperties = extensions, t->pfnGetExtensionFunctionAddress = extension)
TABLE(Device, device, , t->pfnGet = devices, t->pfnGetSubDevices = parts,
      t->pfnGetProperties = describe, t->pfnPciGetPropertiesExt = locate)
TABLE(Context, context, , t->pfnCreate = new_context)
TABLE(CommandQueue, command_queue, , t->pfnCreate = new_queue, t->pfnExecuteCommandLists = execute)
TABLE(Fence, fence, , t->pfnCreate = new_fence, t->pfnHostSynchronize = await_fence)
TABLE(Image, image, , t->pfnCreate = new_image, t->pfnDestroy = free_image)
TABLE(ImageExp, image_exp, , t->pfnViewCreateExp = new_view)
TABLE(CommandListExp, command_list_exp, , SINCE(9, 0, clone_list))
TABLE(Module, module, , t->pfnGetGlobalPointer = global)
TABLE(PhysicalMem, physical_mem, , t->pfnCreate = new_physical)
TABLE(VirtualMem, virtual_mem, , t->pfnMap = map)
TABLE(Mem, mem, , t->pfnAllocDevice = on_device, t->pfnAllocHost = on_host,
      t->pfnAllocShared = shared, t->pfnFree = release)
TABLE(Kernel, kernel, , t->pfnCreate = new_kernel, t->pfnDestroy = free_kernel,
      t->pfnSetGroupSize = group_size)
TABLE(CommandList, command_list, SINCE(14, LAUNCH_WITH_ARGUMENTS_AT, launch_by_value);
      SINCE(17, 45, capture);
      SINCE(17, 48, capture), t->pfnCreate = new_list, t->pfnCreateImmediate = new_immediate,
      t->pfnClose = close_list, t->pfnAppendBarrier = barrier, t->pfnAppendLaunchKernel = launch,
      t->pfnAppendLaunchCooperativeKernel = launch, t->pfnAppendLaunchKernelIndirect = launch,
      t->pfnAppendMemoryCopy = copy, t->pfnAppendMemoryCopyFromContext = copy_across,
      t->pfnAppendMemoryCopyRegion = copy_region, t->pfnAppendMemoryFill = fill,
      t->pfnAppendImageCopy = copy_image, t->pfnAppendImageCopyRegion = copy_part,
      t->pfnAppendImageCopyToMemory = read_image, t->pfnAppendImageCopyFromMemory = write_image)
