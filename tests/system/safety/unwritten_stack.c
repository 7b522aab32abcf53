/* Calls from beneath pages of stack that were never written. With an argument it then reads one. */
#include <stddef.h>

#include "tests/mocks/opencl.h"

int main(int count, char **arguments)
{
    char unwritten[1 << 16];
    char *volatile kept = unwritten;
    clFlush(NULL);
    if (count > 1 && kept[100] == 1) /* NOLINT: the error that valgrind must still find */
        clFinish(NULL);
    return 0;
}
