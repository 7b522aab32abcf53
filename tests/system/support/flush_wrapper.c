/* Another tool's preload: announces each clFlush and hands it on through RTLD_NEXT. */
#include <dlfcn.h>
#include <stdio.h>

#include "tests/mocks/opencl.h"

cl_int clFlush(cl_command_queue queue)
{
    cl_int (*next)(cl_command_queue) = NULL;
    *(void **)&next = dlsym(RTLD_NEXT, "clFlush");
    printf("wrapped\n");
    return next ? next(queue) : CL_INVALID_OPERATION;
}
