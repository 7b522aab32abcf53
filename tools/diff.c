/* Not yet written. */
#include "tools/command.h"

static int diff_main(const struct command *command, int count, char **arguments)
{
    return EXIT_USAGE;
}

const struct command command_diff = {"diff", "", "", diff_main};
