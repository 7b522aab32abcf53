/* Every option, once: its variable, its flag in `acceltap run`, its help and its parser. */
#pragma once

#include <limits.h>

#include "buffer/switches.h"
#include "dump/base/out.h"
#include "dump/base/words.h"
#include "preload/options/values.h"

#define OPTION_PREFIX "ACCELTAP_"

enum log_level { LOG_QUIET, LOG_WARN, LOG_INFO, LOG_DEBUG };

#define HOOK_LIMIT 64

/* Two globs, as offsets into `hook_text`. */
struct hook_pattern {
    uint16_t library;
    uint16_t function;
};

struct options {
    enum level level;
    char output[PATH_MAX]; /* a pattern; empty for the working directory */
    enum log_level log;
    enum csv csv;
    bool device_time;
    bool times_by_events; /* and not by CUPTI */
    bool python;
    bool records_getters; /* as any other call, where by default they are only counted */
    uint64_t max_size;    /* 0 for no bound */
    enum keep keep;
    char run_id[128];
    int64_t finisher; /* the pid of an `acceltap run` that writes its child's result files */
    size_t hook_count;
    struct hook_pattern hooks[HOOK_LIMIT];
    char hook_text[4096];

    bool starts_paused;
    uint64_t delay_ns;
    uint64_t duration_ns;
    char include[2048]; /* as from value_globs() */
    char exclude[2048];
    struct interest interest;
    char step_mark[STEP_MARK_SIZE];
    struct number_list steps;

    const char *cause; /* what a parser has to say of the value that it refused, or null */
};

struct option_row {
    const char *variable; /* after OPTION_PREFIX */
    const char *flag;     /* null for a variable that only `acceltap run` sets */
    char letter;          /* of a short flag, or 0 */
    const char *argument; /* what help calls the value, or null for a switch */
    const char *accepts;
    const char *help;
    bool (*parse)(struct options *options, struct value value);
};

extern const struct option_row option_rows[];
extern const size_t option_count;

/* The row must exist. */
const struct option_row *option_named(const char *variable);

void options_init(struct options *options);

/* An empty value leaves the option alone. For a bad one, `why` has `label` and what fits. */
bool option_set(struct options *options, const struct option_row *row, const char *text,
                const char *label, struct out *why);

/* Reads every ACCELTAP_ variable. Returns false, and all complaints on one line, if any is bad. */
bool options_read(struct options *options, char *const *environment, struct out *why);

/* The value of a variable, or null. */
const char *environment_get(char *const *environment, const char *name, size_t length);
