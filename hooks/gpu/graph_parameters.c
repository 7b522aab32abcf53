/* Reads what a graph's node does from the arguments of the call that adds or changes it. */
#include "hooks/cuda_driver/decoders.h"
#include "hooks/hip/decoders.h"

static bool is_hip(const struct function *function)
{
    return function->runtime->vendor == VENDOR_AMD;
}

static void describe_kernel(struct invocation *invocation, const struct function *function,
                            uint64_t parameters, enum node_form form)
{
    if (is_hip(function)) {
        const struct hip_kernel_node *node = (const void *)parameters;
        gpu_describe_launch(invocation->call, function, node->function, node->grid, node->block);
        gpu_name_launched(invocation, function, node->function);
        return;
    }
    const struct cuda_kernel_node *node = (const void *)parameters;
    uint64_t kernel = node->function || form == NODE_KERNEL ? node->function : node->kernel;
    gpu_describe_launch(invocation->call, function, kernel, node->grid, node->block);
    cuda_driver_name_launched(invocation, function, kernel);
}

static uint64_t bytes_filled(const struct function *function, uint64_t parameters)
{
    const struct hip_fill_node *hip = (const void *)parameters;
    const struct cuda_fill_node *cuda = (const void *)parameters;
    return is_hip(function) ? hip->element_size * hip->width * hip->height
                            : cuda->element_size * cuda->width * cuda->height;
}

static void describe_plain_copy(struct invocation *invocation, const struct function *function,
                                unsigned kind_after)
{
    unsigned at = function->at[1];
    call_set(invocation->call, FIELD_BYTES, argument(invocation, at + 2));
    uint32_t kind = (uint32_t)argument(invocation, at + kind_after);
    uint64_t destination = function->at[2] == 1 ? ON_DEVICE : argument(invocation, at);
    uint64_t source = function->at[2] == 2 ? ON_DEVICE : argument(invocation, at + 1);
    call_set(invocation->call, FIELD_DIRECTION,
             gpu_direction(function->runtime, kind, destination, source));
}

/* Finds the form of the parameters inside, and moves `parameters` to them. */
static enum node_form unwrap(const struct function *function, uint64_t *parameters)
{
    const struct cuda_any_node *node = (const void *)*parameters;
    *parameters = (uintptr_t)node->words;
    switch (node->type) {
    case CUDA_NODE_KERNEL:
        return NODE_KERNEL_OR_HANDLE;
    case CUDA_NODE_COPY:
        *parameters += CUDA_COPY_IN_NODE;
        return is_hip(function) ? NODE_VOLUME_COPY : NODE_DRIVER_COPY;
    case CUDA_NODE_FILL:
        return NODE_FILL;
    case CUDA_NODE_GRAPH:
        *parameters = node->words[0];
        return NODE_CHILD;
    default:
        return node->type == CUDA_NODE_CONDITIONAL && !is_hip(function) ? NODE_CONDITIONAL
                                                                        : NODE_IDLE;
    }
}

struct work_item gpu_node_describe(struct invocation *invocation, const struct function *function,
                                   uint64_t *child)
{
    struct call *call = invocation->call;
    uint64_t parameters = argument(invocation, function->at[1]);
    enum node_form form =
        function->at[0] == NODE_ANY ? unwrap(function, &parameters) : function->at[0];
    *child = form == NODE_CHILD ? parameters : 0;
    switch (form) {
    case NODE_KERNEL:
    case NODE_KERNEL_OR_HANDLE:
        describe_kernel(invocation, function, parameters, form);
        return work_item_of_call(call, CATEGORY_LAUNCH);
    case NODE_DRIVER_COPY:
        if (is_hip(function))
            hip_describe_copy_3d(invocation, function, (const void *)parameters);
        else
            cuda_driver_describe_copy_3d(call, function, (const void *)parameters);
        return work_item_of_call(call, CATEGORY_MEMCPY);
    case NODE_VOLUME_COPY:
        gpu_describe_volume_copy(call, function, (const void *)parameters);
        return work_item_of_call(call, CATEGORY_MEMCPY);
    case NODE_PLAIN_COPY:
    case NODE_SYMBOL_COPY:
        describe_plain_copy(invocation, function, form == NODE_PLAIN_COPY ? 3 : 4);
        return work_item_of_call(call, CATEGORY_MEMCPY);
    case NODE_FILL:
        call_set(call, FIELD_BYTES, bytes_filled(function, parameters));
        return work_item_of_call(call, CATEGORY_MEMSET);
    case NODE_UNSIZED_FILL:
        return work_item_of_call(call, CATEGORY_MEMSET);
    case NODE_CONDITIONAL:
        return work_item_unknown(call, "(a conditional node, whose work is not known)");
    default:
        return (struct work_item){0};
    }
}
