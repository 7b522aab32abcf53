/* Follows captures from stream to stream. */
#include "hooks/captures.h"

#include "hooks/decode.h"
#include "hooks/work_lists.h"

/* Odd, unlike the keys of events. */
static uint64_t key_of(uint64_t stream_number)
{
    return 2 * stream_number + 1;
}

static uint64_t key_of_call(const struct call *call)
{
    return key_of(call_get(call, FIELD_STREAM, 0));
}

static uint64_t find(struct captures *captures, uint64_t key)
{
    return LIKELY(!captures_are_open(captures)) ? 0
                                                : handle_map_first(&captures->members.members, key);
}

static void join(struct captures *captures, uint64_t key, uint64_t capture)
{
    family_map_create(&captures->members, key, (struct handle_value){capture, capture});
}

uint64_t captures_of_stream(struct captures *captures, uint64_t stream)
{
    struct work work = {{0}};
    decode_stream(&work, stream);
    return find(captures, key_of(work_place(&work, FIELD_STREAM) - 1));
}

uint64_t captures_of_event(struct captures *captures, uint64_t event)
{
    return find(captures, event << 1);
}

uint64_t captures_of_call(struct captures *captures, const struct call *call)
{
    return find(captures, key_of_call(call));
}

void captures_begin(struct captures *captures, const struct invocation *invocation)
{
    static _Atomic uint64_t last_capture;
    if (captures_of_call(captures, invocation->call))
        return;
    uint64_t capture = atomic_fetch_add(&last_capture, 1) + 1;
    handle_map_create(&captures->lists, capture, (struct handle_value){work_list_empty(), 0});
    join(captures, key_of_call(invocation->call), capture);
    atomic_fetch_add(&captures->count, 1);
    atomic_fetch_add(&hook_captures, 1);
    invocation->linker->note_captures();
}

uint32_t captures_end(struct captures *captures, const struct call *call)
{
    uint64_t capture = captures_of_call(captures, call);
    struct handle_value ended;
    if (!capture || !handle_map_release(&captures->lists, capture, &ended))
        return 0;
    family_map_end(&captures->members, capture);
    atomic_fetch_sub(&captures->count, 1);
    atomic_fetch_sub(&hook_captures, 1);
    return (uint32_t)ended.first;
}

void captures_forget_stream(struct captures *captures, const struct call *call)
{
    family_map_forget(&captures->members, key_of_call(call));
}

void captures_signal(struct captures *captures, const struct call *call, uint64_t event)
{
    uint64_t capture = captures_of_call(captures, call);
    if (capture)
        join(captures, event << 1, capture);
    else if (captures_of_event(captures, event))
        family_map_forget(&captures->members, event << 1);
}

void captures_await(struct captures *captures, const struct call *call, uint64_t event)
{
    uint64_t capture = captures_of_event(captures, event);
    if (capture)
        join(captures, key_of_call(call), capture);
}
