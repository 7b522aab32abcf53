/* Another tool, opened into the global scope, which answers in place of the runtime. */
#include "tests/mocks/opencl.h"

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t room, void *to,
                         size_t *needed)
{
    *(cl_int *)to = 99;
    return CL_SUCCESS;
}
