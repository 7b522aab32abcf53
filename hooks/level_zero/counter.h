/*
 * Puts readings of a device's counter, which wraps around, on the host's clock. One thread at a
 * time may use it.
 */
#pragma once

#include "buffer/clock.h"
#include "hooks/hook.h"
#include "hooks/timing/device_clock.h"

struct device_counter {
    uint64_t device;
    int32_t (*read)(uint64_t device, uint64_t *host_ns, uint64_t *reading);
    uint64_t mask;            /* the valid bits */
    uint64_t ns_per_count;    /* in fixed point, */
    uint64_t counts_per_tick; /* as is this */
    struct {
        uint64_t reading;
        int64_t count;   /* the same instant, as if the counter never wrapped */
        uint64_t before; /* the ticks around it */
        uint64_t after;
    } anchor;
    struct device_clock clock;
    struct bound last;
};

/* False if the device does not tell how its counter runs, or what it reads now. */
bool device_counter_start(struct device_counter *counter, const struct invocation *invocation,
                          uint64_t device);

/* Reads the counter again, if the last time is long ago. */
void device_counter_follow(struct device_counter *counter, uint64_t now);

/*
 * Gives the span its times, as device_clock_place() does. False if the two readings cannot lie
 * between its call and the deadline, or could do so in more than one turn of the counter.
 */
bool device_counter_place(struct device_counter *counter, struct span *span, uint64_t start,
                          uint64_t end, uint64_t deadline);
