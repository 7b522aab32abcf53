/* The acceltap command: finds the subcommand and runs it. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "buffer/pages.h"
#include "tools/cli/help.h"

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

static _Noreturn void refuse_command(const char *word)
{
    const char *names[COUNT_OF(commands) + 1] = {NULL};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        names[i] = commands[i]->name;
    OUT_STRING(otherwise, MESSAGE_SIZE);
    OUT_STRING(hint, MESSAGE_SIZE);
    struct stat status;
    bool is_there = stat(word, &status) == 0;
    if (is_there && S_ISDIR(status.st_mode))
        out_format(&otherwise, "; to read that folder: acceltap report %s", word);
    else if (is_there || strchr(word, '/'))
        out_format(&otherwise, "; to profile it: acceltap run -- %s%s",
                   strchr(word, '/') ? "" : "./", word);
    else
        out_text(&otherwise, "; start with 'acceltap run -- PROGRAM', or see 'acceltap --help'");
    command_suggest(&hint, word, names, out_string(&otherwise));
    die("unknown command '%s'%s", word, out_string(&hint));
}

int main(int count, char **arguments)
{
    pages_reuse_small();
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
    if (strcmp(name, "--version") == 0 || strcasecmp(name, "-V") == 0 ||
        strcmp(name, "version") == 0) {
        printf("acceltap %s\n", ACCELTAP_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcasecmp(name, commands[i]->name) == 0)
            return commands[i]->main(commands[i], count - 1, arguments + 1);
    refuse_command(name);
}
