/* acceltap recover */
#include "tools/cli/command.h"
#include "tools/input/recovery.h"
#include "tools/symbols/stored_lines.h"

static int recover_main(const struct command *command, int count, char **arguments)
{
    const char *ignored = "on";
    const struct flag flags[] = {
        {"all", 0, NULL, "Changes nothing: every run in a folder is recovered.", &ignored}};
    struct inputs inputs = {0};
    for (char **path = command_parse(command, flags, COUNT_OF(flags), false, count, arguments);
         *path; path++)
        inputs_find(&inputs, *path, true);
    int status = recovery_finish_all(&inputs, false);
    stored_lines_keep(&inputs);
    inputs_free(&inputs);
    return status;
}

const struct command command_recover = {
    "recover", "PATH...",
    "Writes the files that a killed process did not.\nPATH is a trace or a folder of traces. Exits "
    "with 2 if a process's last calls\ncannot be read, as from another host; what is known is then "
    "marked incomplete.",
    recover_main};
