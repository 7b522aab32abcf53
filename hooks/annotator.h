/*
 * How a program's own words reach the trace. Any thread may call these, also from a decoder's
 * `after`, where they are `invocation->linker->annotator`. They keep errno, but not vector
 * registers.
 */
#pragma once

#include "buffer/annotation.h"
#include "buffer/names.h"

/* A text that the trace knows. Null is no text: no domain, or a name for which there was no room.
 */
typedef const struct name *label;

/* A scope's tag, by which it is closed. Those of ranges are their domains' labels. */
enum { SCOPE_OF_MODEL = 1, SCOPE_OF_OPERATOR, SCOPE_OF_NVTX, SCOPE_OF_ROCTX, SCOPE_OF_RANGE };

/* For push and pop, in place of a domain: it has no name, but is still a stack of its own. */
#define DOMAIN_OF_NVTX ((label)SCOPE_OF_NVTX)
#define DOMAIN_OF_ROCTX ((label)SCOPE_OF_ROCTX)

struct annotator {
    label (*label_of)(const char *text);

    /* Both count the domain's ranges around this one; pop gives -1 if it finds none to close. */
    int (*push)(label name, label domain);
    int (*pop)(label domain);
    void (*mark)(label name, label domain);

    /* For a range that any thread may end. The number is never 0. */
    uint64_t (*begin)(label name, label domain);
    void (*end)(uint64_t number);
    /* The same under a number that the caller has chosen, and that has its highest bit set. */
    void (*begin_as)(uint64_t number, label name, label domain);

    void (*step)(void);
    void (*step_end)(void);

    /* Until model_leave(), this thread's calls belong to the model, as its loading or an execution.
     */
    void (*model_enter)(const char *name, bool is_load);
    void (*model_leave)(void);

    /* `description` is as in docs/trace-format.md. */
    void (*operator_enter)(label name, label description);
    void (*operator_leave)(void);
    void (*operator_ran)(label name, label description, uint64_t start_ticks);

    /* Starts or stops what the options select. */
    void (*turn)(bool is_on);
    /* The same for a runtime's own profiler calls, which count only under START=paused. */
    void (*turn_for_runtime)(bool is_on);
    /* The same for these devices only. Both of these are no-ops without START=paused. */
    void (*turn_devices)(const uint32_t *devices, size_t count, bool is_on);
    void (*subscribe_for_runtime)(const char *pattern, bool is_on);
    /* Adds or ends a subscription to the models that a pattern matches. */
    void (*subscribe)(const char *pattern, bool is_on);
    bool (*is_recording)(void);
};
