/* Sums over all watched processes, ended ones too. They only grow, and their number is bounded. */
#pragma once

#include "tools/sample/samples.h"

/* Past these, all further functions, or devices, share one row. */
#define BOARD_FUNCTION_LIMIT 512
#define BOARD_DEVICE_LIMIT 1024
#define BOARD_OTHER "other"

#define NO_DEVICE (-1)

/* A call that has lasted this long is shown with its thread. */
#define LONG_CALL_NS 1000000000

enum line_kind {
    KIND_MEMCPY,
    KIND_MEMSET,
    KIND_MEMORY,
    KIND_KERNEL,
    KIND_COMMUNICATION,
    KIND_MARKER,
    KIND_API,
    KIND_COUNT
};

extern const char *const kind_labels[KIND_COUNT];

enum figure { CALLS, TIME, BYTES, SPANS, SPAN_TIME, FIGURE_COUNT };

struct figures {
    uint64_t of[FIGURE_COUNT];
};

struct function_sums {
    uint64_t calls;
    uint64_t errors;
    uint64_t timed;
    uint64_t ns;
    uint64_t self_ns;
    uint64_t histogram[HISTOGRAM_BUCKETS]; /* of nanoseconds */
};

struct board_function {
    struct board_function *next;
    char *api;
    char *name;
    enum category category;
    struct function_sums sums;
    struct function_sums shown; /* as of the last frame */
};

struct board_device {
    struct board_device *next;
    char host[128];
    int ordinal;
    struct device described;
    struct figures sums[KIND_COUNT][DIRECTION_COUNT];
    struct figures shown[KIND_COUNT][DIRECTION_COUNT];
    bool has_value[SAMPLE_METRIC_COUNT];
    double values[SAMPLE_METRIC_COUNT];
};

struct long_call {
    const struct process *process;
    uint64_t tid;
    const char *function;
    uint64_t ns;
};

enum state { STATE_RECORDING, STATE_PAUSED, STATE_SPILLED, STATE_ENDED, STATE_COUNT };

extern const char *const state_names[STATE_COUNT];

struct board {
    bool has_functions; /* they are wanted, with histograms */
    struct board_function *functions;
    size_t function_count;
    struct board_device *devices; /* by host and ordinal */
    size_t device_count;
    uint64_t first_unix_ns; /* the earliest origin, or 0 */
    uint64_t last_unix_ns;  /* the latest end */
    uint64_t incomplete;    /* ended processes whose last calls are unknown */

    /* Of this instant. */
    struct vector long_calls; /* struct long_call */
    uint64_t processes[STATE_COUNT];
    uint64_t oldest_spill_unix_ns; /* among those of STATE_SPILLED */
};

/* The row for a function or a device, which is added if it is new. */
struct board_function *board_function(struct board *board, const char *api, const char *name,
                                      enum category category);
struct board_device *board_device(struct board *board, const char *host, int ordinal,
                                  const struct device *described);

/* Forgets what was of the last instant. */
void board_begin_instant(struct board *board);
void board_free(struct board *board);

static inline void figures_add(struct figures *to, const struct figures *more, uint64_t sign)
{
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        to->of[i] += sign * more->of[i];
}

static inline bool figures_are_idle(const struct figures *figures)
{
    return !(figures->of[CALLS] | figures->of[BYTES] | figures->of[SPANS]);
}
