/* Decides in one place when a count of calls is only a lower bound. */
#include "tools/input/unknown_calls.h"

#include "tools/base/units.h"

bool unknown_calls_exist(const struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        if (!trace_knows_calls(&inputs->traces[i]))
            return true;
    return inputs->unreadable;
}

void unknown_calls_describe(struct out *out, const struct inputs *inputs)
{
    uint64_t calls = 0;
    for (size_t i = 0; i < inputs->count; i++)
        calls += inputs->traces[i].calls;
    out_format(out, "made at least %s call%s, and an unknown number are lost",
               readable_count(calls).text, plural(calls));
}
