/*
 * A span is the time that a device spent on what one call asked for. Spans have rings of their own,
 * and are kept as calls are: in order of their call's start, which is how a reader joins the two.
 */
#pragma once

#include "buffer/call.h"

/* Times are in the host's ticks. */
struct span {
    uint64_t call_start;
    uint64_t work[2]; /* the call's first words: bytes, kernel, direction, stream and device */
    uint32_t function;
    uint32_t tid;
    uint64_t start; /* never before `call_start` */
    uint64_t duration;
    uint32_t source; /* SPAN_TRACED or 0, plus the id of the list's item that ran, if one did */
};

/* A vendor's tracer gave the times, so they hold no events. */
#define SPAN_TRACED (1U << 31)

/* The name of kind NAME_TIMING that says that it has begun. All others say why it is not used. */
#define SPAN_TRACER "CUPTI"

/* A span has no grid or block, so their words hold these. The source lies above the thread. */
enum { SPAN_WORD_DELAY = 2, SPAN_WORD_THREAD = 3 };

ALWAYS_INLINE void span_to_call(const struct span *span, struct call *call)
{
    call->start = span->call_start;
    call->function = span->function;
    call->present = 0;
    call->duration = span->duration;
    call->work = (struct work){{span->work[0], span->work[1], span->start - span->call_start,
                                (uint64_t)span->source << 32 | span->tid}};
}
