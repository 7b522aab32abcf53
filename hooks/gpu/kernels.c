/* Names kernels. */
#include "hooks/gpu/gpu.h"

/* The module of a kernel whose real one we never saw. */
#define ANY_MODULE UINT64_MAX

void gpu_kernel_keep(const struct invocation *invocation, const struct function *function,
                     uint64_t module)
{
    const char *name = argument_pointer(invocation, function->at[2]);
    family_map_create(
        &vendor_of(function)->kernels, argument_written(invocation, function->at[0]),
        (struct handle_value){name ? invocation->linker->name_kernel(name) : 0, module});
}

DECODER(gpu_kernel_found)
{
    gpu_kernel_keep(invocation, function, argument(invocation, function->at[1]));
}

/*
 * A framework registers tens of thousands of kernels and launches few, so a name is read only when
 * it is needed. It stays readable for as long as its binary is registered.
 */
DECODER(gpu_kernel_registered)
{
    struct vendor *vendor = vendor_of(function);
    uint64_t on_host = argument(invocation, function->at[0]);
    uint64_t binary = argument(invocation, function->at[2]);
    if (!binary)
        return;
    family_map_create(&vendor->registered, on_host,
                      (struct handle_value){argument(invocation, function->at[1]), binary});
    if (handle_map_first(&vendor->kernels.members, on_host))
        family_map_forget(&vendor->kernels, on_host);
}

DECODER(gpu_binary_unregistered)
{
    family_map_end(&vendor_of(function)->registered, argument(invocation, function->at[0]));
    gpu_module_unload(invocation, function);
}

static bool find_kernel(const struct invocation *invocation, const struct function *function,
                        uint64_t handle, struct handle_value *kernel)
{
    struct vendor *vendor = vendor_of(function);
    if (handle_map_get(&vendor->kernels.members, handle, kernel))
        return true;
    if (!function->runtime->registers_kernels ||
        !handle_map_get(&vendor->registered.members, handle, kernel) || !kernel->first)
        return false;
    kernel->first = invocation->linker->name_kernel((const char *)kernel->first);
    family_map_create(&vendor->kernels, handle, *kernel);
    return true;
}

/* nvcc's code asks for a handle only once, so its name must outlast a reset of the device. */
DECODER(gpu_kernel_aliased)
{
    struct vendor *vendor = vendor_of(function);
    uint64_t alias = argument_written(invocation, function->at[0]);
    uint64_t original = argument(invocation, function->at[1]);
    struct handle_value kernel;
    if (function->runtime->registers_kernels &&
        handle_map_get(&vendor->registered.members, original, &kernel))
        family_map_create(&vendor->registered, alias, kernel);
    if (find_kernel(invocation, function, original, &kernel))
        family_map_create(&vendor->kernels, alias, kernel);
    else if (!call_has(invocation->call, FIELD_NESTED))
        family_map_forget(&vendor->kernels, alias);
    gpu_device_used(invocation, function);
}

/* Before the call, since another thread may get the same handles as soon as they are free. */
DECODER(gpu_module_unload)
{
    struct family_map *kernels = &vendor_of(function)->kernels;
    family_map_end(kernels, ANY_MODULE);
    if (function->at[0])
        family_map_end(kernels, argument(invocation, function->at[0]));
}

bool gpu_name_launched(struct invocation *invocation, const struct function *function,
                       uint64_t kernel)
{
    struct handle_value known;
    gpu_device_used(invocation, function);
    if (call_has(invocation->call, FIELD_KERNEL))
        return true;
    if (!find_kernel(invocation, function, kernel, &known))
        return false;
    if (known.first)
        call_set(invocation->call, FIELD_KERNEL, known.first);
    return true;
}

DECODER(gpu_launched)
{
    gpu_name_launched(invocation, function, argument(invocation, function->at[0]));
}

void gpu_learn_launched(struct invocation *invocation, const struct function *function,
                        uint64_t kernel, const char *name)
{
    struct handle_value learnt = {name ? invocation->linker->name_kernel(name) : 0, ANY_MODULE};
    family_map_create(&vendor_of(function)->kernels, kernel, learnt);
    gpu_name_launched(invocation, function, kernel);
}
