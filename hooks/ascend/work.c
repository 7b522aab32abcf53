/* Describes Ascend's kernel launches, single operators and batches of sends and receives. */
#include "hooks/ascend/decoders.h"
#include "hooks/decode.h"

/* HcclSendRecvItem */
struct exchange {
    uint32_t direction;
    const void *buffer;
    uint64_t count;
    uint32_t type;
    uint32_t peer;
};

static struct handle_map types;   /* the hash of an operator's type: {the id of that name} */
static struct handle_map handles; /* an aclopHandle: {the same} */

DECODER(ascend_launch)
{
    const uint32_t grid[] = {(uint32_t)argument(invocation, 2), 1, 1};
    gpu_describe_launch(invocation->call, function, argument(invocation, 1), grid, NULL);
}

static const char *type_of(const struct invocation *invocation, const struct function *function)
{
    return function->at[0] ? argument_pointer(invocation, function->at[0]) : "Cast";
}

/* FNV-1a. The text's address would not do: callers reuse one buffer for many types. */
static uint64_t hash_of(const char *type)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (; *type; type++)
        hash = (hash ^ (unsigned char)*type) * 0x100000001b3U;
    return hash;
}

static void set_kernel(struct call *call, uint64_t name)
{
    if (name)
        call_set(call, FIELD_KERNEL, name);
}

static uint64_t learn_type(const struct invocation *invocation, const char *type)
{
    if (!type)
        return 0;
    uint64_t hash = hash_of(type);
    uint64_t name = handle_map_first(&types, hash);
    if (!name && (name = invocation->linker->name_kernel(type)))
        handle_map_create(&types, hash, (struct handle_value){name, 0});
    return name;
}

DECODER(ascend_operator_run)
{
    const char *type = type_of(invocation, function);
    uint64_t name = type ? handle_map_first(&types, hash_of(type)) : 0;
    set_kernel(invocation->call, name);
    if (!name)
        decode_request_after(invocation->call);
}

DECODER(ascend_operator_ran)
{
    set_kernel(invocation->call, learn_type(invocation, type_of(invocation, function)));
}

DECODER(ascend_handle_created)
{
    uint64_t name = learn_type(invocation, type_of(invocation, function));
    handle_map_create(&handles, argument_written(invocation, function->at[1]),
                      (struct handle_value){name, 0});
}

DECODER(ascend_handle_run)
{
    set_kernel(invocation->call, handle_map_first(&handles, argument(invocation, 1)));
}

DECODER(ascend_handle_destroy)
{
    handle_map_forget(&handles, argument(invocation, 1));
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
