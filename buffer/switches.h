/*
 * What a process records: a mask of categories for each device, and counted subscriptions to
 * models.
 *
 * It lies in a live file that only its owner can write. The process and `acceltap start` and `stop`
 * change it through these functions, between switches_lock() and switches_unlock(). Calls read it
 * with no lock, so one that begins during a change goes by either state.
 */
#pragma once

#include "buffer/call.h"

/* The last mask serves all devices from there on. */
#define SWITCH_DEVICES 256
#define SUBSCRIPTION_LIMIT 64
#define MODEL_PATTERN_SIZE 128
#define WINDOW_LIMIT 1024

#define ALL_CATEGORIES ((1U << CATEGORY_COUNT) - 1)

#define WORK_CATEGORIES                                                                            \
    (1U << CATEGORY_LAUNCH | 1U << CATEGORY_MEMCPY | 1U << CATEGORY_MEMSET |                       \
     1U << CATEGORY_COLLECTIVE)

/* In `skip` and `attention`, above the bits of the categories. */
#define SWITCH_SPECIAL (1U << 8)     /* each call that is not skipped is looked at */
#define SWITCH_NO_CAPTURE (1U << 14) /* only in `skip` */
#define SWITCH_ALWAYS (1U << 15)

struct device_set {
    uint64_t bits[SWITCH_DEVICES / 64];
};

/* What a start or a stop is about. No bit at all, like an empty text, stands for "not given". */
struct interest {
    uint32_t categories;
    struct device_set devices;
    char models[1024]; /* patterns, each ending with a NUL, up to an empty one */
};

struct subscription {
    _Atomic uint32_t count;
    uint32_t categories;
    struct device_set devices;
    char model[MODEL_PATTERN_SIZE];
};

/* Times are monotonic nanoseconds. When there are too many windows, neighbours are joined. */
struct period {
    uint64_t start_ns;
    uint64_t end_ns; /* 0 while it is open */
    uint64_t on_ns;  /* less than its length if it was joined */
};

struct switches {
    /* What the rest comes to, for the path of a call. The trampoline reads the first. */
    _Atomic uint16_t skip;      /* categories that are wanted nowhere */
    _Atomic uint16_t attention; /* those that are not wanted everywhere */
    _Atomic uint16_t anywhere;  /* those in some device's mask */
    _Atomic uint8_t is_on;      /* something is wanted */
    _Atomic uint64_t changes;   /* how often it was changed with `is_on` set, or to set it */
    _Atomic uint64_t due_ticks; /* when the process looks at the timers next */

    /* The categories in which calls may have been left out while it was on. */
    _Atomic uint32_t narrowed;

    _Atomic uint32_t lock;
    uint64_t trace_id;
    uint8_t has_model_scopes;        /* the program has named a model of its own */
    _Atomic uint8_t has_missed_work; /* it gave a device work before any start */
    uint16_t unwanted;               /* `skip`, but for `keeps_work` */
    uint8_t keeps_work;              /* a graph is being captured, so no work may be skipped */
    struct interest configured;
    uint8_t is_configured_on;
    uint64_t duration_ns; /* of each window, or 0 */
    uint64_t start_at_ns; /* or 0 */
    uint64_t stop_at_ns;

    _Atomic uint8_t masks[SWITCH_DEVICES];
    _Atomic uint32_t subscriptions_used;
    struct subscription subscriptions[SUBSCRIPTION_LIMIT];
    uint32_t window_count;
    struct period windows[WINDOW_LIMIT];
};

static inline bool device_set_has(const struct device_set *set, uint64_t device)
{
    device = LESSER(device, SWITCH_DEVICES - 1);
    return set->bits[device / 64] >> device % 64 & 1;
}

static inline bool device_set_is_empty(const struct device_set *set)
{
    return !(set->bits[0] | set->bits[1] | set->bits[2] | set->bits[3]);
}

static inline bool interest_is_empty(const struct interest *interest)
{
    return !interest->categories && device_set_is_empty(&interest->devices) && !*interest->models;
}

/* Also runs the timers that are due. The holder may have been killed, so it waits only briefly. */
void switches_lock(struct switches *switches, uint64_t now_ns);
void switches_unlock(struct switches *switches, uint64_t now_ns);

/*
 * Sets the interest's bits; or, if it names models, subscribes to each. Categories and devices that
 * it does not give are the configured ones. -ENOSPC, and nothing changes, if there is no room.
 */
int switches_start(struct switches *switches, const struct interest *interest);

/*
 * Clears the interest's bits; or ends one subscription to each of its models, and gives -ENOENT if
 * one had none. What it does not give is all: one that gives nothing ends all subscriptions too.
 */
int switches_stop(struct switches *switches, const struct interest *interest);

/* Takes the lock by itself, and counts as no change. `captures` is read under the lock. */
void switches_keep_work(struct switches *switches, const _Atomic uint64_t *captures);

/* Starts or stops the configured interest, which is never subscribed twice. */
void switches_turn(struct switches *switches, bool is_on);
