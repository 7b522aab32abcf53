/* The ranges and marks of aclprof*. Like NVTX's, they are annotations and get no row as calls. */
#include <string.h>

#include "hooks/annotator.h"
#include "hooks/ascend/decoders.h"

/* In the id of a range that Ascend's profiler refused. */
#define OWN_RANGE (1U << 31)

static struct handle_map stamps; /* {the label of its message} */
static struct handle_map ranges; /* its id plus one: {the annotator's number} */

/* While Ascend's profiler is off, every stamp may be null. */
static THREAD_LOCAL label null_stamp;

static const struct annotator *annotate(const struct invocation *invocation)
{
    call_flag(invocation->call, FLAG_HIDDEN);
    return invocation->linker->annotator;
}

/* The text need not end with a NUL. */
static label label_of(const struct annotator *annotator, const char *message, size_t length)
{
    char text[NAME_MAX_LENGTH + 1];
    length = message ? strnlen(message, LESSER(length, NAME_MAX_LENGTH)) : 0;
    memcpy(text, message ? message : "", length);
    text[length] = '\0';
    return annotator->label_of(text);
}

static label message_of(const struct invocation *invocation)
{
    uint64_t stamp = argument(invocation, 1);
    label message = stamp ? (label)handle_map_first(&stamps, stamp) : null_stamp;
    return message ? message : invocation->linker->annotator->label_of("");
}

DECODER(ascend_stamp_named)
{
    uint64_t stamp = argument(invocation, 1);
    label message = label_of(annotate(invocation), argument_pointer(invocation, 2),
                             (uint32_t)argument(invocation, 3));
    if (stamp)
        handle_map_create(&stamps, stamp, (struct handle_value){(uintptr_t)message, 0});
    else
        null_stamp = message;
}

DECODER(ascend_stamp_destroy)
{
    call_flag(invocation->call, FLAG_HIDDEN);
    handle_map_forget(&stamps, argument(invocation, 1));
}

DECODER(ascend_pushed)
{
    annotate(invocation)->push(message_of(invocation), NULL);
}

DECODER(ascend_popped)
{
    annotate(invocation)->pop(NULL);
}

DECODER(ascend_marked)
{
    annotate(invocation)->mark(message_of(invocation), NULL);
}

DECODER(ascend_text_marked)
{
    const struct annotator *annotator = annotate(invocation);
    annotator->mark(label_of(annotator, argument_pointer(invocation, 1), argument(invocation, 2)),
                    NULL);
}

/* A refused call gives no id, and without one a stop could not say which range it means. */
DECODER(ascend_range_started)
{
    const struct annotator *annotator = annotate(invocation);
    uint32_t *id = (uint32_t *)argument(invocation, 2);
    if (!id)
        return;
    uint64_t number = annotator->begin(message_of(invocation), NULL);
    if (call_is(invocation->call, FLAG_FAILED))
        *id = OWN_RANGE | (uint32_t)number;
    handle_map_create(&ranges, (uint64_t)*id + 1, (struct handle_value){number, 0});
}

DECODER(ascend_range_stopped)
{
    struct handle_value range;
    uint64_t key = (uint64_t)(uint32_t)argument(invocation, 1) + 1;
    annotate(invocation)->end(handle_map_release(&ranges, key, &range) ? range.first : 0);
}
