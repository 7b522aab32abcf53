/* The acceltap command: finds the subcommand and runs it. */
#include <stdio.h>
#include <stdlib.h>

#include "tools/help.h"

static const struct command *const commands[] = {&command_run,     &command_report, &command_export,
                                                 &command_recover, &command_start,  &command_stop,
                                                 &command_monitor, &command_diff,   &command_check};

static int print_help(FILE *stream, int status)
{
    (void)fprintf(stream, "Usage: acceltap COMMAND [options] ...\n\n"
                          "Shows where a program's accelerator time went.\n\nCommands:\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        (void)fprintf(stream, "  %-9s %.*s\n", commands[i]->name,
                      (int)strcspn(commands[i]->summary, "\n"), commands[i]->summary);
    (void)fprintf(stream,
                  "\nStart with 'acceltap run -- PROGRAM'. 'acceltap COMMAND --help' lists a\n"
                  "command's options, and 'acceltap --version' prints the release.\n");
    return status;
}

int main(int count, char **arguments)
{
    if (count < 2)
        return print_help(stderr, EXIT_USAGE);
    const char *name = arguments[1];
    char help[] = "--help";
    if (strcmp(name, "help") == 0 && count > 2) {
        name = arguments[1] = arguments[2];
        arguments[2] = help;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0)
        return print_help(stdout, EXIT_SUCCESS);
    if (strcmp(name, "--help=man") == 0) {
        help_print_main_man(commands, COUNT_OF(commands));
        return EXIT_SUCCESS;
    }
    if (strcmp(name, "--version") == 0 || strcmp(name, "-V") == 0) {
        printf("acceltap %s\n", ACCELTAP_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(name, commands[i]->name) == 0)
            return commands[i]->main(commands[i], count - 1, arguments + 1);
    die("unknown command '%s'; see 'acceltap --help'", name);
}
