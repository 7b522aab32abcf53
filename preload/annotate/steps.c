/* A step's record is written while recording is on: after its start, and before its stop. */
#include "preload/annotate/steps.h"

#include "buffer/clock.h"
#include "preload/annotate/annotations.h"
#include "preload/options/glob.h"
#include "preload/session/config.h"
#include "preload/session/control.h"

static _Atomic uint64_t told;
static _Atomic uint64_t executions;

void steps_forget(void)
{
    told = 0;
    executions = 0;
}

/* Another thread may have begun a later step meanwhile, and have switched before this one did. */
static void follow_latest(bool is_on)
{
    while (number_list_has(&config.options.steps, told ? told : executions) != is_on)
        control_turn(is_on = !is_on);
}

void steps_begin(enum annotation_kind kind, uint64_t start)
{
    const struct number_list *wanted = &config.options.steps;
    uint64_t number = kind == ANNOTATION_STEP ? ++told : ++executions;
    bool is_wanted = number_list_has(wanted, number);
    /* The first step that is told ends the counting of executions. */
    bool was_wanted =
        number_list_has(wanted, number == 1 && kind == ANNOTATION_STEP ? executions : number - 1);
    if (is_wanted && !was_wanted)
        control_turn(true);
    start = start ? start : clock_edge();
    bool only_closes = was_wanted && !is_wanted;
    annotation_add(only_closes ? ANNOTATION_STEP_END : kind, start, start,
                   (struct work){{[ANNOTATION_WORD_NUMBER] = number}});
    if (only_closes)
        control_turn(false);
    if (was_wanted != is_wanted)
        follow_latest(is_wanted);
}

void steps_note_name(const char *name)
{
    if (glob_names(config.options.step_mark, name) && annotation_is_ready())
        steps_begin(ANNOTATION_STEP, 0);
}

void steps_note_execution(void)
{
    if (!told && !*config.options.step_mark)
        steps_begin(ANNOTATION_EXECUTION_STEP, 0);
}
