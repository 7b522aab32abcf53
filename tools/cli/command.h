/* Subcommands and their flags. */
#pragma once

#include "dump/base/out.h"
#include "tools/base/messages.h"

struct flag {
    const char *name;
    char letter;
    const char *argument; /* what help calls the value, or null for a switch */
    const char *help;
    const char **value; /* a switch gets "on" or "off"; help shows --no-NAME unless it is preset */
};

struct command {
    const char *name;
    const char *usage;
    const char *summary;
    int (*main)(const struct command *command, int count, char **arguments);
};

extern const struct command command_run, command_report, command_export, command_recover,
    command_start, command_stop, command_monitor, command_diff, command_check;

/*
 * Fills in the flags, and returns the operands, which end with null. Handles --help and mistakes
 * by exiting. With `stop_at_operand`, all from the first operand on is left as it is. If the usage
 * has PATH in brackets and none is given, the operand is the newest run in the working directory.
 */
char **command_parse(const struct command *command, const struct flag *flags, size_t flag_count,
                     bool stop_at_operand, int count, char **arguments);

/* As in "csv, json or html". */
void command_list_words(struct out *out, const char *const *words);

/* The position of a flag's value among `words`, or `otherwise` if it has none. Exits if it is bad.
 */
int command_choice(const char *flag, const char *value, const char *const *words, int otherwise);

/* The position of --format among `formats`; without it, of the one that `output` ends in, or 0. */
int command_format(const char *value, const char *output, const char *const *formats);

bool command_switch(const char *flag, const char *value);

/* A flag's value in nanoseconds, or `otherwise` if it has none. Exits if it is bad. */
uint64_t command_duration(const char *flag, const char *value, uint64_t otherwise);

/* Writes "; did you mean 'NAME'?" or, if none of `names` is near, `otherwise`. */
void command_suggest(struct out *out, const char *typed, const char *const *names,
                     const char *otherwise);
