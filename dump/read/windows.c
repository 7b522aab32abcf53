/* Searches a list of windows. */
#include "dump/read/windows.h"

size_t windows_find(const struct vector *windows, uint64_t time_ns)
{
    size_t low = 0;
    for (size_t high = VECTOR_COUNT(*windows, struct period); low < high;) {
        size_t middle = (low + high) / 2;
        if (VECTOR_ITEMS(*windows, struct period)[middle].end_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Windows are timed on the system's clock, so a record may seem to lie just outside its own. */
uint64_t windows_next_pause_ns(const struct trace *trace, uint64_t time_ns)
{
    if (!trace->was_paused)
        return UINT64_MAX;
    size_t at = windows_find(&trace->windows, time_ns);
    if (at == VECTOR_COUNT(trace->windows, struct period))
        return time_ns;
    const struct period *window = &VECTOR_ITEMS(trace->windows, struct period)[at];
    bool is_after_another = at && time_ns < window->start_ns &&
                            time_ns - window[-1].end_ns < window->start_ns - time_ns;
    return is_after_another ? time_ns : window->end_ns;
}
