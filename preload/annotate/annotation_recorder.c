/* Finds a thread's recorder of annotations, and adds the records that need no slot. */
#include "preload/annotate/annotation_recorder.h"

#include "preload/annotate/annotations.h"
#include "preload/base/lifecycle.h"
#include "preload/base/slow_path.h"
#include "preload/session/config.h"
#include "preload/session/control.h"
#include "preload/session/session.h"

THREAD_LOCAL uint64_t latest_start;

static void find_recorder_on_slow_path(void *argument)
{
    struct recorder **found = argument;
    lifecycle_ensure_started();
    log_complaint();
    if (config.options.level == LEVEL_OFF)
        return;
    if ((*found = recorder_for_annotations((uintptr_t)found)))
        recorder_service(*found);
    else
        atomic_fetch_add(&session->lost_annotations, 1);
}

struct recorder *annotation_recorder_find(void)
{
    struct recorder *found = NULL;
    if (!annotation_is_off())
        slow_path_run(find_recorder_on_slow_path, &found);
    return found;
}

void annotation_add(enum annotation_kind kind, uint64_t start, uint64_t end, struct work work)
{
    struct recorder *recorder = annotation_recorder();
    if (!recorder)
        return;
    control_run_timers();
    if (kind != ANNOTATION_ENDED && !atomic_load(&SWITCHES->is_on))
        return;
    shut_gate(recorder);
    latest_start = GREATER(latest_start, start);
    struct call call = {
        .start = start, .function = kind, .duration = ticks_between(start, end), .work = work};
    reopen_gate(recorder, ring_push(recorder->writer.ring, &call), end);
}

bool annotation_is_ready(void)
{
    return annotation_recorder();
}

bool annotation_is_off(void)
{
    return lifecycle_has_started() && config.options.level == LEVEL_OFF;
}
