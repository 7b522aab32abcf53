/* Reads them as the recorder reads its options of the same names. */
#include "tools/cli/window_flags.h"

#include "preload/options/values.h"
#include "tools/base/containers.h"

static const char *trimmed_or_null(const char *text)
{
    struct value value = value_trimmed(text ? text : "", text ? strlen(text) : 0);
    char copy[MESSAGE_SIZE];
    if (!value_copy(value, copy, sizeof(copy)))
        die("--step-mark is too long; a glob such as 'name*' can stand for the rest");
    return value.length ? text_keep(copy) : NULL;
}

static void parse_steps(struct window_flags *window)
{
    struct number_list list = {0};
    const char *cause = value_numbers(value_trimmed(window->steps, strlen(window->steps)), &list);
    if (!cause && list.count != 1)
        cause = "it is not one range";
    if (!cause && !list.ranges[0].first)
        cause = "steps count from 1";
    if (cause)
        die("--steps cannot be '%.60s': %s; it accepts steps such as 10-20, 10- or 7",
            window->steps, cause);
    if (window->from || window->to)
        die("--steps chooses the times by itself: leave --from and --to out");
    window->first_step = list.ranges[0].first;
    window->last_step = list.ranges[0].last;
}

void window_flags_parse(struct window_flags *window)
{
    window->from_ns = command_duration("from", window->from, 0);
    window->to_ns = command_duration("to", window->to, UINT64_MAX);
    if (window->from_ns > window->to_ns)
        die("--from %s is after --to %s", window->from, window->to);
    if (window->steps)
        parse_steps(window);
    window->step_mark = trimmed_or_null(window->step_mark);
}
