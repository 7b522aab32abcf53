/* many_calls COUNT [wait|kill]: makes exactly that many cheap calls. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/mocks/opencl.h"

int main(int count, char **arguments)
{
    const char *ending = count > 2 ? arguments[2] : "";
    for (long left = strtol(arguments[1], NULL, 10); left > 0; left--)
        clFlush((cl_command_queue)arguments);
    if (strcmp(ending, "wait") == 0 && puts("waiting") >= 0 && fflush(stdout) == 0)
        (void)getchar();
    if (strcmp(ending, "kill") == 0)
        (void)raise(SIGKILL);
    return 7;
}
