/*
 * One process's sums by kind, device and direction.
 *
 * Each source of totals, such as a ring, has an entry, and a new reading takes the place of the
 * last. So no call counts twice, also when the finished trace takes the place of all sources.
 */
#pragma once

#include "tools/base/containers.h"
#include "tools/monitor/board.h"

#define DIE_LIMIT 8

/* Zeroed is empty. */
struct ledger_entry {
    enum record_kind record_kind;
    uint64_t records;
    size_t count;
    struct entry_cell *cells;
};

struct ledger_line {
    enum line_kind kind;
    int device;
    enum direction direction;
    struct figures sums;  /* in ticks */
    struct figures told;  /* in nanoseconds, as are the next */
    struct figures fresh; /* of those, in the latest interval */
};

struct ledger_device {
    struct device described;
    bool has_value[SAMPLE_METRIC_COUNT][DIE_LIMIT];
    double values[SAMPLE_METRIC_COUNT][DIE_LIMIT];
};

/* Start with the first two members. */
struct ledger {
    struct board *board;
    const struct process *process;
    struct clock_pair clock; /* the latest */
    struct ledger_function *functions;
    size_t function_count;
    struct ledger_device *devices;
    size_t device_count;
    struct ledger_line *lines; /* by kind, device and direction */
    size_t line_count;
};

void ledger_take_names(struct ledger *ledger, struct name_list *names);
void ledger_take_names_of(struct ledger *ledger, const struct trace *trace);
void ledger_note_clock(struct ledger *ledger, struct clock_pair clock);

/* Null for a function that has no name yet. */
const char *ledger_function_name(const struct ledger *ledger, uint32_t id);
bool ledger_knows_functions(const struct ledger *ledger, const struct tally *totals);

/* Null for a device that the process has not described. */
struct ledger_device *ledger_device(const struct ledger *ledger, uint64_t ordinal);

/* Makes `totals` the entry. If they are an addition, the entry is first merged into them. */
void ledger_enter(struct ledger *ledger, struct ledger_entry *entry, enum record_kind record_kind,
                  struct tally *totals, bool is_addition);

/* Empties an entry. Unless it is withdrawn, its figures stay in the ledger. */
void ledger_drop(struct ledger *ledger, struct ledger_entry *entry, bool withdraws);

/* Ends an interval: sets each line's `fresh`, and adds that to the board's devices. */
void ledger_settle(struct ledger *ledger);
void ledger_free(struct ledger *ledger);

struct ledger_function {
    char *text; /* the api and the name, each ending with a NUL; null if it has none */
    enum category category;
    struct board_function *row; /* from its first call on */
};

struct board_function *ledger_function_row(struct ledger *ledger, uint32_t id);

static inline struct clock_scale ledger_scale(const struct ledger *ledger)
{
    return clock_scale_between(ledger->process->origin, ledger->clock);
}
