/* Takes no function's address, so each of its slots can stay unbound until its first call. */
#include <stdio.h>

#include "tests/mocks/opencl.h"
#include "tests/system/support/module.h"

#ifdef CALL_EARLY_AND_LATE
__attribute__((constructor)) static void early(void)
{
    printf("early %d\n", clFlush(NULL));
}

__attribute__((destructor)) static void late(void)
{
    printf("late %d\n", clFinish(NULL));
}
#endif

void module_run(void)
{
    cl_int copy = 0;
    clGetPlatformInfo(NULL, 0, sizeof(copy), &copy, NULL);
    printf("copy %d\n", copy);
}
