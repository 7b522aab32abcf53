/* Names the driver's two kinds of kernel handle, and reads launches that come in structures. */
#include "hooks/cuda_driver/decoders.h"

/* The modules that are part of a library, and die with it: {library, library} */
static struct family_map library_modules;

DECODER(cuda_driver_module_found)
{
    uint64_t library = argument(invocation, 2);
    family_map_create(&library_modules, argument_written(invocation, 1),
                      (struct handle_value){library, library});
}

DECODER(cuda_driver_function_found)
{
    uint64_t module = argument(invocation, function->at[1]);
    uint64_t library = handle_map_first(&library_modules.members, module);
    gpu_kernel_keep(invocation, function, library ? library : module);
}

/* A library may list thousands of kernels. Those that get launched are asked for their names. */
DECODER(cuda_driver_kernels_enumerated)
{
    const uint64_t *kernels = argument_pointer(invocation, 1);
    for (uint32_t i = 0; kernels && i < (uint32_t)argument(invocation, 2); i++)
        family_map_forget(&vendor_of(function)->kernels, kernels[i]);
}

DECODER(cuda_driver_library_unload)
{
    family_map_end(&library_modules, argument(invocation, 1));
    gpu_module_unload(invocation, function);
}

/*
 * We do not know which modules the context had, so all names go, and the survivors are asked for
 * again. A driver that cannot tell names cannot list kernels either: there a reused handle comes
 * with its new name.
 */
void cuda_driver_forget_functions(const struct invocation *invocation,
                                  const struct function *function)
{
    if (invocation->linker->sibling(invocation->real, "cuFuncGetName"))
        family_map_end_all(&vendor_of(function)->kernels);
}

DECODER(cuda_driver_launch_grid)
{
    uint32_t grid[] = {1, 1, 1};
    for (unsigned i = 0; function->at[1] && i < 2; i++)
        grid[i] = (uint32_t)argument(invocation, function->at[1] + i);
    gpu_describe_launch(invocation->call, function, argument(invocation, 1), grid, NULL);
}

/* It may be a CUfunction or a CUkernel. */
void cuda_driver_name_launched(struct invocation *invocation, const struct function *function,
                               uint64_t kernel)
{
    if (gpu_name_launched(invocation, function, kernel))
        return;
    const char *name = NULL;
    bool is_named = gpu_ask(invocation, "cuFuncGetName", &name, kernel, 0) ||
                    gpu_ask(invocation, "cuKernelGetName", &name, kernel, 0);
    gpu_learn_launched(invocation, function, kernel, is_named ? name : NULL);
}

DECODER(cuda_driver_launched)
{
    cuda_driver_name_launched(invocation, function, argument(invocation, function->at[0]));
}

/* Every device runs the same kernel in the same shape, so the first stands for all. */
DECODER(cuda_driver_launched_list)
{
    const struct cuda_listed_launch *first = argument_pointer(invocation, 1);
    if (!first || !(uint32_t)argument(invocation, 2))
        return;
    gpu_set_stream(invocation->call, function, first->config.stream);
    gpu_describe_launch(invocation->call, function, first->kernel, first->config.grid,
                        first->config.block);
    cuda_driver_name_launched(invocation, function, first->kernel);
}
