/* Describes Ascend's kernel launches, and batches of sends and receives. */
#include "hooks/ascend/decoders.h"

/* HcclSendRecvItem */
struct exchange {
    uint32_t direction;
    const void *buffer;
    uint64_t count;
    uint32_t type;
    uint32_t peer;
};

DECODER(ascend_launch)
{
    const uint32_t grid[] = {(uint32_t)argument(invocation, 2), 1, 1};
    gpu_describe_launch(invocation->call, function, argument(invocation, 1), grid, NULL);
}

/* Only success shows that the items can be read. */
DECODER(ascend_batch_exchanged)
{
    const struct exchange *items = argument_pointer(invocation, function->at[0]);
    uint32_t count = items ? (uint32_t)argument(invocation, function->at[1]) : 0;
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t size = gpu_data_type_size(function->runtime, items[i].type);
        if (!size)
            return;
        bytes += items[i].count * size;
    }
    call_set(invocation->call, FIELD_BYTES, bytes);
}
