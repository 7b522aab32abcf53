/* Shares out the wall time of one rank, or of all processes that have none, among their calls. */
#pragma once

#include "buffer/call.h"

/* Calls come in order of start. Zeroed is empty. */
struct coverage {
    bool has_launch;
    uint64_t first_launch_ns;
    uint64_t parts_ns[2][CATEGORY_COUNT]; /* before and after that */
    uint64_t covered_ns;                  /* all before this instant has been given to some part */
    enum category covering; /* the last part, which has had the time from `covering_from_ns` on */
    uint64_t covering_from_ns;
    uint64_t covering_tid;
};

ALWAYS_INLINE void coverage_add(struct coverage *wall, enum category category, uint64_t tid,
                                uint64_t start_ns, uint64_t end_ns)
{
    if (UNLIKELY(category == CATEGORY_LAUNCH && !wall->has_launch)) {
        /* The call that covers this instant lies on both sides of it. */
        uint64_t beyond = wall->covered_ns - LESSER(start_ns, wall->covered_ns);
        wall->parts_ns[false][wall->covering] -= beyond;
        wall->parts_ns[true][wall->covering] += beyond;
        wall->covering_from_ns = GREATER(wall->covering_from_ns, start_ns);
        wall->has_launch = true;
        wall->first_launch_ns = start_ns;
    }
    if (end_ns <= wall->covered_ns)
        return;
    wall->covering_from_ns = GREATER(start_ns, wall->covered_ns);
    wall->parts_ns[wall->has_launch][category] += end_ns - wall->covering_from_ns;
    wall->covered_ns = end_ns;
    wall->covering = category;
    wall->covering_tid = tid;
}

/* Moves a stretch of the thread's last call to CATEGORY_SYNC. */
static inline void coverage_note_waiting(struct coverage *wall, uint64_t tid, uint64_t from_ns,
                                         uint64_t to_ns)
{
    from_ns = GREATER(from_ns, wall->covering_from_ns);
    to_ns = LESSER(to_ns, wall->covered_ns);
    if (tid != wall->covering_tid || to_ns <= from_ns)
        return;
    uint64_t *parts = wall->parts_ns[wall->has_launch];
    parts[wall->covering] -= to_ns - from_ns;
    parts[CATEGORY_SYNC] += to_ns - from_ns;
    wall->covering_from_ns = to_ns;
}
