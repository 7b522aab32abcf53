/* Calls the runtime directly and through an address, and prints which copy of it answered. */
#include <stdio.h>

#include "tests/mocks/opencl.h"
#include "tests/system/support/module.h"

#ifdef CALL_EARLY_AND_LATE
__attribute__((constructor)) static void early(void)
{
    printf("early %d\n", clReleaseKernel(NULL));
}

__attribute__((destructor)) static void late(void)
{
    printf("late %d\n", clReleaseContext(NULL));
}
#endif

void module_run(void)
{
    cl_int copy = 0;
    clGetPlatformInfo(NULL, 0, sizeof(copy), &copy, NULL);
    cl_int (*volatile finish)(cl_command_queue) = clFinish;
    cl_int flushed = clFlush(NULL);
    printf("copy %d: %d %d\n", copy, flushed, finish(NULL));
}
