/*
 * Runs one process again on paper, in several scenarios at once, to see what each would save.
 *
 * For each call in turn: replay_enter(), then any edits, then replay_call(). A scenario is a number
 * below SCENARIO_LIMIT, and costs nothing until its first edit.
 */
#pragma once

#include "tools/replay/moment.h"
#include "tools/stream/operation.h"

/* Up to this size, a copy costs mostly its call. */
#define SMALL_COPY_BYTES ((uint64_t)64 << 10)

/* The rate at which bytes are taken to move when nothing else holds them up. */
#define BYTES_PER_NS 10

/* How a scenario changes the call in hand. */
struct edit {
    bool takes_no_time;   /* on the host, so it waits for nothing either */
    bool follows_at_once; /* its work needs no time to start after the work before it */
    double work_saved;    /* a share of its work's length */
};

/* Threads that work in turn. */
struct replay_lane {
    struct moment now;
    bool leads; /* in its present turn, so that the process is no further than it is */
    bool has_edits;
    struct replay_stream *stream;   /* of its last work, or null */
    struct replay_stream *launched; /* of its last launch */

    /* Without a wait, its later work on other streams would still have to follow this. */
    struct moment awaited;
    struct replay_stream *ordered;   /* the last stream that is known to */
    double blocked_ns[COLUMN_LIMIT]; /* since replay_forget_waits() */
};

struct replay {
    double round_trip_ns; /* to wake a device and then its host */
    double step_ns;       /* or 0 */
    size_t width;
    uint8_t columns[SCENARIO_LIMIT]; /* the first of each, or 0 */
    double saved_ns[COLUMN_LIMIT];   /* until the last restart */

    struct set lanes;
    struct replay_lane *lane; /* of the call in hand */
    uint32_t lane_number;
    struct moment front; /* how far the lanes that lead have come */
    struct placed_edit {
        size_t column;
        struct edit edit;
    } edits[SCENARIO_LIMIT];
    size_t edit_count;

    struct set streams;
    struct recorded_event *events;
    double busy_until_ns; /* as far as is known */
    double work_ns;       /* of all streams, at most */
    uint64_t works;
    double callback_ns; /* when one was last asked for */
};

void replay_open(struct replay *replay, uint64_t round_trip_ns, uint64_t step_ns);

/* Keeps what has been saved so far, and forgets the rest. It also frees all memory. */
void replay_restart(struct replay *replay);

/* After a restart. */
uint64_t replay_saving_ns(const struct replay *replay, size_t scenario, enum extreme extreme);

/* By how much the scenario that changes nothing misses the real run. */
uint64_t replay_error_ns(const struct replay *replay);

void replay_switch_lane(struct replay *replay, const struct operation *call, bool follows_others);

/* A lane that follows the others may have been waiting for them since its last call. */
ALWAYS_INLINE void replay_enter(struct replay *replay, const struct operation *call, bool leads,
                                bool follows_others)
{
    if (UNLIKELY(!replay->lane || call->lane != replay->lane_number))
        replay_switch_lane(replay, call, follows_others);
    replay->lane->now.ns = (double)call->start_ns;
    replay->lane->leads |= leads;
}

void replay_add_scenario(struct replay *replay, size_t scenario);

ALWAYS_INLINE size_t replay_column(struct replay *replay, size_t scenario)
{
    replay->lane->has_edits = true;
    if (UNLIKELY(!replay->columns[scenario]))
        replay_add_scenario(replay, scenario);
    return replay->columns[scenario];
}

/* The host gets to this call so much earlier. */
ALWAYS_INLINE void replay_remove_time(struct replay *replay, size_t scenario, uint64_t ns)
{
    gains_add(replay->lane->now.gains, replay_column(replay, scenario), (double)ns);
}

/* At most once for a scenario and call. */
ALWAYS_INLINE void replay_edit(struct replay *replay, size_t scenario, struct edit edit)
{
    replay->edits[replay->edit_count++] =
        (struct placed_edit){replay_column(replay, scenario), edit};
}

/* Takes back the lane's blocking calls, which only a later call may show to be needless. */
void replay_remove_waits(struct replay *replay, size_t scenario);
void replay_forget_waits(struct replay *replay);

/* Whether the call returns only when earlier work is done. */
ALWAYS_INLINE bool replay_blocks(const struct operation *call, enum role role)
{
    /* CUDA and HIP stage so much pageable memory without a wait. */
    enum { STAGED_BYTES = 2 << 20 };
    if (role == ROLE_FREE)
        return call->function->traits & TRAIT_DRAINS && call->bytes;
    if (role != ROLE_COPY && role != ROLE_OTHER_WORK)
        return role == ROLE_WAIT;
    return call->flags & FLAG_BLOCKS ||
           (call->flags & FLAG_PAGEABLE &&
            (call->direction == DIRECTION_D2H || call->bytes > STAGED_BYTES));
}

/* Returns how many launches it has waited for, if it has left the lane's last launch behind. */
uint64_t replay_call(struct replay *replay, const struct operation *call, enum role role);

/* The host has spent this time because its stream was behind, in a call that is no wait. */
void replay_hold_up(struct replay *replay, uint64_t ns);

/* The host may now wait for its callback, outside any call. */
static inline void replay_note_callback(struct replay *replay, const struct operation *call)
{
    replay->callback_ns = (double)call->start_ns;
}
