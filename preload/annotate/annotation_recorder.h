/* The recorder that holds this thread's annotations, for the files that make up the annotator. */
#pragma once

#include "preload/intercept/service.h"

/* Of this thread's annotations. */
extern HIDDEN THREAD_LOCAL uint64_t latest_start;

/* Begins the trace if need be. Its gate is open. Null at level off, or without memory. */
COLD struct recorder *annotation_recorder_find(void);

ALWAYS_INLINE struct recorder *annotation_recorder(void)
{
    struct recorder *recorder = thread_annotations;
    return LIKELY(recorder && gate_is_open(recorder)) ? recorder : annotation_recorder_find();
}

ALWAYS_INLINE void shut_gate(struct recorder *recorder)
{
    gate_set(recorder, (uintptr_t)__builtin_dwarf_cfa());
}

ALWAYS_INLINE void reopen_gate(struct recorder *recorder, uint32_t words, uint64_t now)
{
    if (UNLIKELY(recorder_needs_service(recorder, words, now)))
        service_between_calls(recorder);
    else
        gate_set(recorder, GATE_OPEN);
}
