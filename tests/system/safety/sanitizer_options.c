/* Has options of its own for AddressSanitizer. It leaks, and with an argument overruns a block. */
#include <stdlib.h>

#include "tests/mocks/opencl.h"

static char *volatile block;

const char *own_options(void) __asm__("__asan_default_options");

const char *own_options(void)
{
    return "detect_leaks=0:exitcode=42:symbolize=0";
}

int main(int count, char **arguments)
{
    clFlush(NULL);
    block = malloc(1);
    block[count - 1] = 0;
    block = NULL;
    return 0;
}
