/* Flags that take any number of values, as in `--before a b --after c d`. */
#pragma once

#include "buffer/pages.h"
#include "tools/cli/command.h"

/*
 * As command_parse(), where the first `list_count` flags are such. Each operand goes to the list of
 * the last of them before it, or else to `lists[list_count]`. A list holds char *.
 */
void command_parse_lists(const struct command *command, const struct flag *flags, size_t flag_count,
                         struct vector *lists, size_t list_count, int count, char **arguments);
