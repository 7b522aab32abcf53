/* One process, from the finding of its trace to its last figures. */
#pragma once

#include "tools/monitor/rings.h"
#include "tools/monitor/spills.h"
#include "tools/sample/sampler.h"

struct watched {
    struct watched *next;
    struct process process;
    struct folder folder;
    struct ledger ledger;
    struct rings rings;
    struct spills spills;
    enum state state; /* never STATE_PAUSED, which is asked for when it is shown */
    bool has_run;     /* it was seen running */
    bool is_sampled;
    bool is_announced;
    uint64_t doubted_ns; /* since when it has held no lock, or 0 */
    uint64_t samples_read;
};

/* What all processes share. */
struct watching {
    struct board board;
    struct sampler sampler;
    struct snapshot snapshot;
    struct spills_scratch scratch;
    bool is_quiet;
    bool is_over;      /* the command that started them has ended: nothing is worth waiting for */
    uint64_t heard_ns; /* when a process last ran here, or showed a sign of life elsewhere */
    bool gives_up;     /* on the processes of other nodes, which may have been killed */
    uint64_t given_up;
    uint64_t unreadable; /* traces that could not be read to their end */
    uint64_t spilling;   /* processes that were ever of STATE_SPILLED */
};

struct watched *watched_open(struct watching *watching, const struct trace *peeked);

bool watched_runs_here(const struct watched *watched);

/* Brings its ledger and its state up to date. */
void watched_look(struct watched *watched, struct watching *watching);

/* Puts what is of this instant on the board: its state, its long calls and its samples. */
void watched_show(struct watched *watched, struct board *board);

/* The time of the latest figures of a process of STATE_SPILLED. */
uint64_t watched_spill_unix_ns(const struct watched *watched);

void watched_close(struct watched *watched);
