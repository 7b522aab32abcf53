/* Names kernels. */
#include "hooks/gpu/gpu.h"

/* The module of a kernel whose real one we never saw. */
#define ANY_MODULE UINT64_MAX

DECODER(gpu_kernel_found)
{
    const char *name = argument_pointer(invocation, function->at[2]);
    struct handle_value kernel = {name ? invocation->linker->name_kernel(name) : 0,
                                  argument(invocation, function->at[1])};
    handle_map_create(&vendor_of(function)->kernels, argument_written(invocation, function->at[0]),
                      kernel);
}

/* A binary's handle is used again after it is unregistered, but its number is not. */
static uint64_t binary_number(struct vendor *vendor, uint64_t binary)
{
    static _Atomic uint64_t last_number;
    uint64_t number = handle_map_first(&vendor->binaries, binary);
    if (number)
        return number;
    number = atomic_fetch_add(&last_number, 1) + 1;
    handle_map_create(&vendor->binaries, binary, (struct handle_value){number, 0});
    handle_map_create(&vendor->numbered, number, (struct handle_value){binary, 0});
    return number;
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
    handle_map_create(&vendor->registered, on_host,
                      (struct handle_value){argument(invocation, function->at[1]),
                                            binary_number(vendor, binary)});
    if (handle_map_first(&vendor->kernels, on_host))
        handle_map_forget(&vendor->kernels, on_host);
}

DECODER(gpu_binary_unregistered)
{
    struct vendor *vendor = vendor_of(function);
    struct handle_value number;
    if (!handle_map_release(&vendor->binaries, argument(invocation, function->at[0]), &number))
        return;
    handle_map_forget(&vendor->numbered, number.first);
    gpu_module_unload(invocation, function);
}

static bool find_kernel(const struct invocation *invocation, const struct function *function,
                        uint64_t handle, struct handle_value *kernel)
{
    struct vendor *vendor = vendor_of(function);
    if (handle_map_get(&vendor->kernels, handle, kernel))
        return true;
    struct handle_value registered;
    if (!function->runtime->registers_kernels ||
        !handle_map_get(&vendor->registered, handle, &registered))
        return false;
    kernel->second = handle_map_first(&vendor->numbered, registered.second);
    if (!kernel->second || !registered.first)
        return false;
    kernel->first = invocation->linker->name_kernel((const char *)registered.first);
    handle_map_create(&vendor->kernels, handle, *kernel);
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
        handle_map_get(&vendor->registered, original, &kernel))
        handle_map_create(&vendor->registered, alias, kernel);
    if (find_kernel(invocation, function, original, &kernel))
        handle_map_create(&vendor->kernels, alias, kernel);
    else if (!call_has(invocation->call, FIELD_NESTED))
        handle_map_forget(&vendor->kernels, alias);
    gpu_device_used(invocation, function);
}

static bool dies_with(struct handle_value kernel, uint64_t module)
{
    return kernel.second == ANY_MODULE || (module && kernel.second == module);
}

/* Before the call, since another thread may get the same handles as soon as they are free. */
DECODER(gpu_module_unload)
{
    uint64_t module = function->at[0] ? argument(invocation, function->at[0]) : 0;
    handle_map_forget_if(&vendor_of(function)->kernels, dies_with, module);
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
    handle_map_create(&vendor_of(function)->kernels, kernel, learnt);
    gpu_name_launched(invocation, function, kernel);
}
