/* Describes Ascend's single operators. */
#include "hooks/annotator.h"
#include "hooks/ascend/decoders.h"
#include "hooks/operator.h"

static struct handle_map types;   /* the hash of an operator's type: {the id of that name} */
static struct handle_map handles; /* an aclopHandle: {the same, the label of its description} */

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

static label describe(const struct invocation *invocation, const struct function *function)
{
    struct operator_text text;
    operator_text_begin(&text, type_of(invocation, function));
    for (unsigned is_output = 0; is_output < 2; is_output++) {
        unsigned at = function->at[1 + is_output];
        const void *only = argument_pointer(invocation, at);
        if (function->at[0])
            ascend_describe_tensors(&text, is_output, argument_pointer(invocation, at + 1),
                                    (int32_t)argument(invocation, at));
        else
            ascend_describe_tensors(&text, is_output, &only, 1);
    }
    return invocation->linker->annotator->label_of(operator_text_finish(&text));
}

/* AscendCL gives an operator no name but its type. */
static void add_operator(const struct invocation *invocation, const char *type, label description)
{
    const struct annotator *annotator = invocation->linker->annotator;
    annotator->operator_ran(annotator->label_of(type), description, invocation->call->start);
}

DECODER(ascend_operator_run)
{
    const char *type = type_of(invocation, function);
    set_kernel(invocation->call, type ? handle_map_first(&types, hash_of(type)) : 0);
}

DECODER(ascend_operator_ran)
{
    const char *type = type_of(invocation, function);
    if (!call_has(invocation->call, FIELD_KERNEL))
        set_kernel(invocation->call, learn_type(invocation, type));
    if (type && !call_is(invocation->call, FLAG_HIDDEN | FLAG_DEFERRED))
        add_operator(invocation, type, describe(invocation, function));
}

DECODER(ascend_handle_created)
{
    uint64_t name = learn_type(invocation, type_of(invocation, function));
    handle_map_create(&handles, argument_written(invocation, function->at[3]),
                      (struct handle_value){name, (uintptr_t)describe(invocation, function)});
}

DECODER(ascend_handle_run)
{
    set_kernel(invocation->call, handle_map_first(&handles, argument(invocation, 1)));
}

DECODER(ascend_handle_ran)
{
    struct handle_value known;
    if (!call_is(invocation->call, FLAG_HIDDEN | FLAG_DEFERRED) &&
        handle_map_get(&handles, argument(invocation, 1), &known) && known.first)
        add_operator(invocation, names_string(known.first), (label)known.second);
}

DECODER(ascend_handle_destroy)
{
    handle_map_forget(&handles, argument(invocation, 1));
}
