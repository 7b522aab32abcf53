/* The commands' help, as text or as man pages, from the tables of their flags. */
#pragma once

#include "tools/cli/command.h"

void help_print(const struct command *command, const struct flag *flags, size_t count);
void help_print_man(const struct command *command, const struct flag *flags, size_t count);

/* The page acceltap(1), with the variables from the option table. */
void help_print_main_man(const struct command *const *commands, size_t count);
