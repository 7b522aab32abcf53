/* In integers, because the host's floating-point state must stay as it is. */
#include "hooks/timing/device_clock.h"

#include "buffer/clock.h"

#define RATE_BITS 40

/* Over less than this, a bound that is missed tells of a coarse counter and not of drift. */
#define SHORTEST_BASE_NS 10000000

/* One part in this many: more than a crystal's error and NTP's slewing together. */
#define LARGEST_DRIFT 400

/* A line that touched the deadlines would leave the last span before each no room. */
#define HEADROOM_NS 1000

ALWAYS_INLINE int64_t ticks_in(const struct device_clock *clock, int64_t ns)
{
    int128 half = (int128)1 << (RATE_BITS - 1);
    return (int64_t)(((int128)ns * (clock->nominal + clock->drift) + half) >> RATE_BITS);
}

/* How far the bound lies above the line. */
ALWAYS_INLINE int64_t height(const struct device_clock *clock, struct bound bound)
{
    return (int64_t)(bound.ticks - clock->lower.ticks) -
           ticks_in(clock, (int64_t)(bound.device_ns - clock->lower.device_ns));
}

static int64_t rate_between(struct bound first, struct bound last)
{
    return (int64_t)(((uint128)(last.ticks - first.ticks) << RATE_BITS) /
                     GREATER(last.device_ns - first.device_ns, 1));
}

/* The length of a tick is known better the older the process is. */
static COLD void measure_nominal(struct device_clock *clock)
{
    struct clock_pair now = clock_pair_now();
    clock->nominal = rate_between((struct bound){clock_start.monotonic_ns, clock_start.ticks},
                                  (struct bound){now.monotonic_ns, now.ticks});
    clock->nominal_due = now.ticks + (now.ticks - clock_start.ticks);
}

/* Turns the line to pass through both, if drift can explain that. */
static bool turn(struct device_clock *clock, struct bound first, struct bound last)
{
    if ((int64_t)(last.device_ns - first.device_ns) < SHORTEST_BASE_NS || last.ticks < first.ticks)
        return false;
    int64_t drift = rate_between(first, last) - clock->nominal;
    if (GREATER(drift, -drift) > clock->nominal / LARGEST_DRIFT)
        return false;
    clock->drift = drift;
    return true;
}

void device_clock_after(struct device_clock *clock, uint64_t device_ns, uint64_t ticks)
{
    struct bound bound = {device_ns, ticks};
    if (UNLIKELY(ticks >= clock->nominal_due))
        measure_nominal(clock);
    if (LIKELY(clock->lower.ticks && height(clock, bound) <= 0))
        return;
    clock->lower = bound;
    if (!clock->upper.ticks || height(clock, clock->upper) >= 0)
        return;
    /* Raised to meet an old upper bound, the line keeps it until the base is long enough. */
    bool is_young = (uint64_t)(device_ns - clock->upper.device_ns) < SHORTEST_BASE_NS;
    if (!turn(clock, clock->upper, bound) && !is_young)
        clock->upper.ticks = 0;
}

void device_clock_before(struct device_clock *clock, uint64_t device_ns, uint64_t ticks)
{
    struct bound bound = {device_ns, ticks};
    int64_t above = height(clock, bound);
    if (LIKELY(clock->upper.ticks && above >= GREATER(height(clock, clock->upper), 0)))
        return;
    clock->upper = bound;
    if (above < 0 && !turn(clock, clock->lower, bound))
        clock->lower.ticks += (uint64_t)above;
}

void device_clock_waited(struct device_clock *clock, uint64_t device_ns, uint64_t ticks)
{
    clock->ceiling = (struct bound){device_ns, ticks};
}

/* How far above the line an instant may lie. Drift may yet make up for some, before a later bound.
 */
ALWAYS_INLINE int64_t room_above(const struct device_clock *clock, uint64_t device_ns)
{
    int64_t room = height(clock, clock->upper);
    int64_t ahead_ns = (int64_t)(clock->upper.device_ns - device_ns);
    return ahead_ns > 0 ? room + ticks_in(clock, ahead_ns / LARGEST_DRIFT) : GREATER(room, 0);
}

void device_clock_place(struct device_clock *clock, struct span *span, uint64_t start_ns,
                        uint64_t end_ns, uint64_t deadline, struct bound *last)
{
    device_clock_after(clock, start_ns, span->call_start);
    device_clock_place_around(clock, span, start_ns, end_ns, deadline, last);
}

void device_clock_place_around(struct device_clock *clock, struct span *span, uint64_t start_ns,
                               uint64_t end_ns, uint64_t deadline, struct bound *last)
{
    if (end_ns <= clock->ceiling.device_ns && span->call_start <= clock->ceiling.ticks)
        deadline = LESSER(deadline, clock->ceiling.ticks);
    /* A reader rounds a wait's start and its duration apart, which can end it a nanosecond early.
     * On a coarse counter, the margin for that is a whole tick. */
    uint64_t margin = (uint64_t)GREATER(ticks_in(clock, 2), 1);
    deadline = GREATER(deadline - margin, span->call_start);
    uint64_t duration = (uint64_t)ticks_in(clock, (int64_t)(end_ns - LESSER(start_ns, end_ns)));
    uint64_t latest_start = deadline - LESSER(duration, deadline - span->call_start);
    uint64_t slack = latest_start - span->call_start;
    device_clock_before(clock, end_ns,
                        deadline - LESSER(slack / 2, (uint64_t)ticks_in(clock, HEADROOM_NS)));

    /* What starts later than the line says ends later too, as far as the bounds leave room. */
    int64_t on_line = -height(clock, (struct bound){start_ns, 0});
    uint64_t earliest = GREATER(span->call_start, start_ns >= last->device_ns ? last->ticks : 0);
    uint64_t start = LESSER((uint64_t)GREATER(on_line, 0), latest_start);
    span->start = LESSER(GREATER(start, earliest), deadline);
    int64_t cut = (int64_t)span->start - on_line - room_above(clock, end_ns);
    /* The headroom is for those that the last span has pushed. */
    if (cut > 0 && earliest > span->call_start)
        cut -= ticks_in(clock, HEADROOM_NS);
    duration -= LESSER((uint64_t)GREATER(cut, 0), duration);
    span->duration = LESSER(duration, deadline - span->start);
    if (end_ns >= last->device_ns)
        *last = (struct bound){end_ns, span->start + span->duration};
}
