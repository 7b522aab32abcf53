/* Usage: VERSION LIBRARY... Opens all, then calls each through dlsym(), or dlvsym() unless "-". */
#include <dlfcn.h>
#include <stdio.h>

#include "tests/mocks/opencl.h"

enum { MOST_LIBRARIES = 4 };

static void *look_up(void *library, const char *name, const char *version)
{
    return *version == '-' ? dlsym(library, name) : dlvsym(library, name, version);
}

int main(int count, char **arguments)
{
    void *libraries[MOST_LIBRARIES] = {0};
    for (int i = 0; i < count - 2 && i < MOST_LIBRARIES; i++)
        libraries[i] = dlopen(arguments[i + 2], RTLD_LAZY);
    for (int i = 0; i < MOST_LIBRARIES && libraries[i]; i++) {
        void *found = look_up(libraries[i], "clGetPlatformInfo", arguments[1]);
        __typeof__(clGetPlatformInfo) *get = NULL;
        *(void **)&get = found;
        cl_int copy = 0;
        if (!get || get(NULL, 0, sizeof(copy), &copy, NULL) != CL_SUCCESS)
            return 1;
        int is_stable = found == look_up(libraries[i], "clGetPlatformInfo", arguments[1]);
        printf("copy %d, stable %d\n", copy, is_stable);
    }
    return 0;
}
