/* Not yet written. */
#include "tools/command.h"

static int check_main(const struct command *command, int count, char **arguments)
{
    return EXIT_USAGE;
}

const struct command command_check = {"check", "", "", check_main};
