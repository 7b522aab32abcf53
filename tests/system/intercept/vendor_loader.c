/* An ICD loader: forwards each function to the one of the same name in the library $VENDOR. */
#include <dlfcn.h>
#include <stdlib.h>

#include "tests/mocks/opencl.h"

#define FORWARD(function, ...)                                                                     \
    __typeof__(function) *vendors = NULL;                                                          \
    *(void **)&vendors = dlsym(dlopen(getenv("VENDOR"), RTLD_LAZY), #function);                    \
    return vendors ? vendors(__VA_ARGS__) : CL_INVALID_PLATFORM

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t room, void *to,
                         size_t *needed)
{
    FORWARD(clGetPlatformInfo, platform, name, room, to, needed);
}

cl_int clFlush(cl_command_queue queue)
{
    FORWARD(clFlush, queue);
}

cl_int clFinish(cl_command_queue queue)
{
    FORWARD(clFinish, queue);
}
