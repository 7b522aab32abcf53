/* Makes each kind of Level Zero call once, with made-up addresses that the mock never follows. */
/* lint: -I/usr/include/level_zero */
#include <level_zero/ze_api.h>
#include <stdio.h>

#define EVENTS (void *)0x51, 1, &awaited

static ze_event_handle_t awaited = (void *)0x52;
static ze_context_handle_t context;
static ze_device_handle_t devices[2];
static ze_command_list_handle_t now, later;
static char *const plain = (char *)0x7000;
static char *on_device;

static void pointers(void)
{
    ze_device_mem_alloc_desc_t device = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    ze_host_mem_alloc_desc_t host = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    void *pinned, *shared, *other;
    zeMemAllocDevice(context, &device, 4096, 64, devices[1], (void **)&on_device);
    zeMemAllocHost(context, &host, 2048, 64, &pinned);
    zeMemAllocShared(context, &device, &host, 1024, 64, devices[0], &shared);
    printf("%x\n", zeMemAllocDevice(context, &device, (size_t)1 << 40, 64, devices[1], &other));
    zeCommandListAppendMemoryCopy(now, on_device + 8, plain, 100, EVENTS);
    zeCommandListAppendMemoryCopy(now, pinned, on_device, 200, EVENTS);
    zeCommandListAppendMemoryCopy(now, shared, on_device, 300, EVENTS);
    zeCommandListAppendMemoryCopy(now, plain, pinned, 400, EVENTS);
    zeCommandListAppendMemoryCopyFromContext(now, plain, context, shared, 500, EVENTS);
    ze_copy_region_t box = {1, 1, 1, 3, 5, 7}, flat = {1, 1, 0, 3, 5, 0};
    zeCommandListAppendMemoryCopyRegion(now, on_device, &box, 16, 128, plain, &box, 8, 64, EVENTS);
    zeCommandListAppendMemoryCopyRegion(now, plain, &flat, 16, 0, on_device, &flat, 8, 0, EVENTS);
    zeCommandListAppendMemoryFill(now, on_device, "abcd", 4, 600, EVENTS);
    zeMemFree(context, shared);
    zeCommandListAppendMemoryCopy(now, plain, shared, 1, EVENTS);

    ze_physical_mem_handle_t memory;
    ze_physical_mem_desc_t physical = {.size = 65536};
    zePhysicalMemCreate(context, devices[0], &physical, &memory);
    zeVirtualMemMap(context, (void *)0x900000, 8192, memory, 0, ZE_MEMORY_ACCESS_ATTRIBUTE_NONE);
    size_t size;
    zeModuleGetGlobalPointer((void *)0x61, "global", &size, &other);
    zeCommandListAppendMemoryCopy(now, (void *)0x900010, (char *)other + 60, 4, EVENTS);
}

static ze_image_handle_t image(ze_image_type_t type, ze_image_format_layout_t layout)
{
    ze_image_desc_t description = {.type = type,
                                   .format.layout = layout,
                                   .width = 8,
                                   .height = 6,
                                   .depth = 5,
                                   .arraylevels = 3};
    ze_image_handle_t made;
    zeImageCreate(context, devices[0], &description, &made);
    return made;
}

static void images(void)
{
    ze_image_handle_t flat = image(ZE_IMAGE_TYPE_2D, ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8);
    ze_image_handle_t deep = image(ZE_IMAGE_TYPE_3D, ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32);
    image(ZE_IMAGE_TYPE_1DARRAY, ZE_IMAGE_FORMAT_LAYOUT_16);
    image(ZE_IMAGE_TYPE_2DARRAY, ZE_IMAGE_FORMAT_LAYOUT_Y416);
    image(ZE_IMAGE_TYPE_2D, ZE_IMAGE_FORMAT_LAYOUT_NV12);
    image(ZE_IMAGE_TYPE_BUFFER, ZE_IMAGE_FORMAT_LAYOUT_32);
    ze_image_region_t region = {1, 1, 0, 2, 3, 1};
    zeCommandListAppendImageCopy(now, deep, flat, EVENTS);
    zeCommandListAppendImageCopyRegion(now, flat, deep, NULL, &region, EVENTS);
    zeCommandListAppendImageCopyFromMemory(now, flat, plain, &region, EVENTS);
    zeCommandListAppendImageCopyToMemory(now, plain, deep, NULL, EVENTS);
    zeCommandListAppendImageCopyToMemory(now, on_device, flat, &region, EVENTS);
    ze_image_handle_t view;
    ze_image_desc_t plane = {.type = ZE_IMAGE_TYPE_2D, .width = 8, .height = 6};
    zeImageViewCreateExp(context, devices[0], &plane, flat, &view);
    zeCommandListAppendImageCopyToMemory(now, plain, view, NULL, EVENTS);
    zeImageDestroy(view);
    zeImageDestroy(flat);
}

static void launches(ze_command_queue_handle_t queue)
{
    ze_kernel_handle_t kernel;
    ze_group_count_t groups = {64, 3, 2};
    zeKernelCreate((void *)0x61, &(ze_kernel_desc_t){.pKernelName = "_Z5scalePf"}, &kernel);
    zeKernelSetGroupSize(kernel, 16, 4, 2);
    zeKernelSetGroupSize(kernel, 4096, 1, 1);
    zeCommandListAppendLaunchKernel(now, kernel, &groups, EVENTS);
    zeKernelSetGroupSize(kernel, 32, 1, 1);
    zeCommandListAppendLaunchCooperativeKernel(now, kernel, &groups, EVENTS);
    zeCommandListAppendLaunchKernelIndirect(now, kernel, (void *)on_device, EVENTS);
    printf("%x\n", zeCommandListAppendLaunchKernel(now, kernel, NULL, EVENTS));
    zeKernelDestroy(kernel);
    zeKernelCreate((void *)0x61, &(ze_kernel_desc_t){.pKernelName = "second"}, &kernel);

    zeCommandListAppendLaunchKernel(later, kernel, &groups, EVENTS);
    zeCommandListAppendMemoryCopy(later, on_device, plain, 700, EVENTS);
    zeCommandListAppendBarrier(later, EVENTS);
    zeCommandListClose(later);
    ze_fence_handle_t fence;
    zeFenceCreate(queue, &(ze_fence_desc_t){.stype = ZE_STRUCTURE_TYPE_FENCE_DESC}, &fence);
    zeCommandQueueExecuteCommandLists(queue, 1, &later, fence);
    printf("%x\n", zeFenceHostSynchronize(fence, 0));
    zeFenceHostSynchronize(fence, UINT64_MAX);
}

int main(void)
{
    ze_driver_handle_t driver;
    ze_device_handle_t parts[2];
    ze_command_queue_handle_t queue;
    uint32_t count = 1;
    if (zeInit(0) || zeDriverGet(&count, &driver))
        return 1;
    /* Only counts, so what the array holds is no device. */
    count = 0;
    devices[0] = (void *)0x99;
    zeDeviceGet(driver, &count, devices);
    zeDeviceGet(driver, &count, devices);
    zeDeviceGetSubDevices(devices[1], &count, parts);
    zeContextCreate(driver, &(ze_context_desc_t){0}, &context);
    zeContextCreate(driver, &(ze_context_desc_t){0}, &context);
    zeCommandListCreateImmediate(context, parts[0], &(ze_command_queue_desc_t){0}, &now);
    zeCommandListCreate(context, devices[0], &(ze_command_list_desc_t){0}, &later);
    zeCommandQueueCreate(context, devices[0], &(ze_command_queue_desc_t){0}, &queue);
    pointers();
    images();
    launches(queue);
    return 0;
}
