/* The host's clock tells roughly how far the counter has run, and a reading's bits tell the rest.
 */
#include "hooks/level_zero/counter.h"

#include "hooks/level_zero/properties.h"

#define NS_BITS 40

/* No counter is slower than this in hertz, and none has a step this long in nanoseconds. */
#define LOWEST_HERTZ 100000

/* A reading is a system call. */
#define ANCHOR_LIFE_NS 10000000

/* How wrong an estimate may be: this much, and one part in this many. */
#define MARGIN_NS 20000
#define MARGIN_PARTS 64

/* Work may be older than the first anchor, and a device's nanoseconds have no sign. */
#define ORIGIN_NS ((uint64_t)1 << 56)

static uint64_t ns_at(const struct device_counter *counter, int64_t count)
{
    return ORIGIN_NS + (uint64_t)((int128)count * counter->ns_per_count >> NS_BITS);
}

/* The lowest (`side` is -1) or the highest (1) that the count can be, this long after the anchor.
 */
static int64_t estimate(const struct device_counter *counter, uint64_t ticks, int64_t side)
{
    int64_t counts =
        (int64_t)((int128)(int64_t)ticks * counter->counts_per_tick >> CLOCK_SCALE_BITS);
    int64_t margin = (int64_t)(((uint64_t)MARGIN_NS << NS_BITS) / counter->ns_per_count) + 1;
    return counter->anchor.count + counts +
           side * (GREATER(counts, -counts) / MARGIN_PARTS + margin);
}

/* Turns two readings, taken in this order between two ticks, into counts. */
static bool unwrap(const struct device_counter *counter, uint64_t first, uint64_t second,
                   uint64_t from, uint64_t to, int64_t counts[2])
{
    int64_t lowest = estimate(counter, from - counter->anchor.after, -1);
    uint64_t room = (uint64_t)(estimate(counter, to - counter->anchor.before, 1) - lowest);
    uint64_t at_lowest = counter->anchor.reading + (uint64_t)(lowest - counter->anchor.count);
    uint64_t offset = (first - at_lowest) & counter->mask;
    uint64_t length = (second - first) & counter->mask;
    if (offset > room || length > room - offset || room - offset - length > counter->mask)
        return false;
    counts[0] = lowest + (int64_t)offset;
    counts[1] = counts[0] + (int64_t)length;
    return true;
}

static bool take_anchor(struct device_counter *counter)
{
    struct clock_scale scale = clock_scale_between(clock_start, clock_pair_now());
    counter->counts_per_tick =
        (uint64_t)(((uint128)scale.factor << NS_BITS) / counter->ns_per_count);
    uint64_t host_ns = 0;
    uint64_t reading = 0;
    uint64_t before = clock_now();
    if (counter->read(counter->device, &host_ns, &reading) != 0)
        return false;
    uint64_t after = clock_now();
    int64_t counts[2] = {0};
    /* The counter may have stood still while the device slept. */
    if (!counter->anchor.after || !unwrap(counter, reading, reading, before, after, counts)) {
        counter->clock = (struct device_clock){0};
        counter->last = (struct bound){0};
    }
    counter->anchor = (__typeof__(counter->anchor)){reading, counts[0], before, after};
    device_clock_after(&counter->clock, ns_at(counter, counts[0]), before);
    device_clock_before(&counter->clock, ns_at(counter, counts[0]), after);
    return true;
}

/*
 * The resolution is in hertz for the newer type and in whole nanoseconds for the older, unless the
 * driver is old or a setting says otherwise. So its size decides.
 */
bool device_counter_start(struct device_counter *counter, const struct invocation *invocation,
                          uint64_t device)
{
    typedef int32_t describe(uint64_t device, struct level_zero_properties *);
    const struct linker *linker = invocation->linker;
    describe *get = (describe *)linker->sibling(invocation->real, "zeDeviceGetProperties");
    *counter = (struct device_counter){.device = device};
    counter->read =
        (__typeof__(counter->read))linker->sibling(invocation->real, "zeDeviceGetGlobalTimestamps");
    if (!get || !counter->read)
        return false;
    struct level_zero_properties properties = {.type = TYPE_DEVICE_PROPERTIES_1_2};
    if (get(device, &properties) != 0) {
        properties = (struct level_zero_properties){.type = TYPE_DEVICE_PROPERTIES};
        if (get(device, &properties) != 0)
            return false;
    }
    uint64_t resolution = properties.timer_resolution;
    uint32_t bits = LESSER(properties.kernel_timestamp_bits, properties.timestamp_bits);
    counter->mask = bits < 64 ? ((uint64_t)1 << bits) - 1 : UINT64_MAX;
    counter->ns_per_count = resolution < LOWEST_HERTZ
                                ? resolution << NS_BITS
                                : (uint64_t)(((uint128)1000000000 << NS_BITS) / resolution);
    return bits && counter->ns_per_count && take_anchor(counter);
}

void device_counter_follow(struct device_counter *counter, uint64_t now)
{
    uint64_t age = ticks_between(counter->anchor.after, now);
    uint128 counts = (uint128)age * counter->counts_per_tick >> CLOCK_SCALE_BITS;
    if (counts * counter->ns_per_count >> NS_BITS > ANCHOR_LIFE_NS)
        take_anchor(counter);
}

bool device_counter_place(struct device_counter *counter, struct span *span, uint64_t start,
                          uint64_t end, uint64_t deadline)
{
    int64_t counts[2];
    if (!unwrap(counter, start, end, span->call_start, deadline, counts))
        return false;
    device_clock_place(&counter->clock, span, ns_at(counter, counts[0]), ns_at(counter, counts[1]),
                       deadline, &counter->last);
    return true;
}
