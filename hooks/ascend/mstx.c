/*
 * The ranges and marks of libms_tools_ext.so. With no tool behind it, each domain and range that it
 * gives is 0. The host then gets one of ours, and the library gets its 0 back.
 */
#include "hooks/annotator.h"
#include "hooks/ascend/decoders.h"

#define OWN_RANGE ((uint64_t)1 << 63)

static struct handle_map domains; /* {its label, which is also the handle if that is ours} */
static struct handle_map ranges;  /* {the annotator's number, its id in the library} */

/* What the host passed to the call in progress. */
static THREAD_LOCAL label domain;
static THREAD_LOCAL uint64_t range;

DECODER(mstx_domain_created)
{
    const char *text = argument_pointer(invocation, 1);
    uintptr_t name = text ? (uintptr_t)invocation->linker->annotator->label_of(text) : 0;
    call_flag(invocation->call, FLAG_HIDDEN);
    if (!invocation->result[0])
        invocation->result[0] = name;
    handle_map_create(&domains, invocation->result[0], (struct handle_value){name, 0});
}

DECODER(mstx_restore)
{
    uint64_t handle = function->at[0] ? argument(invocation, function->at[0]) : 0;
    call_flag(invocation->call, FLAG_HIDDEN);
    domain = (label)handle_map_first(&domains, handle);
    if (handle && handle == (uintptr_t)domain)
        argument_replace(invocation, function->at[0], 0);
    struct handle_value known;
    bool is_known = function->at[2] &&
                    handle_map_release(&ranges, argument(invocation, function->at[2]), &known);
    range = is_known ? known.first : 0;
    if (is_known)
        argument_replace(invocation, function->at[2], known.second);
}

static label message_of(const struct invocation *invocation, const struct function *function)
{
    const char *text = argument_pointer(invocation, function->at[1]);
    return invocation->linker->annotator->label_of(text ? text : "");
}

DECODER(mstx_marked)
{
    invocation->linker->annotator->mark(message_of(invocation, function), domain);
}

DECODER(mstx_started)
{
    uint64_t number =
        invocation->linker->annotator->begin(message_of(invocation, function), domain);
    uint64_t id = invocation->result[0];
    invocation->result[0] = id ? id : OWN_RANGE | number;
    handle_map_create(&ranges, invocation->result[0], (struct handle_value){number, id});
}

DECODER(mstx_ended)
{
    invocation->linker->annotator->end(range);
}
