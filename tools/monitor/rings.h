/* A process's live files, which stay mapped from one look to the next and hold no descriptor. */
#pragma once

#include "tools/monitor/ledger.h"

struct seen_call {
    uint32_t function; /* or 0 */
    uint64_t start;
};

struct seen_ring {
    uint32_t number;
    struct live_view view;
    uint64_t state; /* at the last reading, or 0 */
    uint64_t getters_sum;
    struct ledger_entry entry;
    uint64_t tid;
    struct seen_call open[2]; /* the innermost and the outermost */
};

struct rings {
    struct folder live;
    struct live_view control;
    struct live_view switches;
    size_t names_read;
    struct seen_ring *rings;
    size_t count;
    uint32_t next_number;
};

/* -EPROTO, and `why`, if another release wrote the files. */
int rings_open(struct rings *rings, const struct folder *trace, const struct process *process,
               struct out *why);

/* Enters the rings that have changed. */
void rings_read(struct rings *rings, struct ledger *ledger, struct snapshot *scratch);

bool rings_are_paused(struct rings *rings, uint64_t trace_id);
void rings_list_long_calls(const struct rings *rings, const struct ledger *ledger);

/* See ledger_drop(). */
void rings_close(struct rings *rings, struct ledger *ledger, bool withdraws);
