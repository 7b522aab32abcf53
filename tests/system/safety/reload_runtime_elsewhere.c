/* Opens, calls and closes each runtime named, in turn, and never at the same address twice. */
#include <dlfcn.h>
#include <stdio.h>
#include <sys/mman.h>

#include "tests/mocks/opencl.h"

int main(int count, char **paths)
{
    for (int i = 1; i < count; i++) {
        void *runtime = dlopen(paths[i], RTLD_NOW);
        __typeof__(clGetPlatformInfo) *ask = NULL;
        *(void **)&ask = dlsym(runtime, "clGetPlatformInfo");
        cl_int copy = 0;
        ask(NULL, 0, sizeof(copy), &copy, NULL);

        Dl_info place;
        dladdr(dlsym(runtime, "mock_on_call"), &place);
        dlclose(runtime);
        printf("copy %d %s\n", copy, dlopen(paths[i], RTLD_NOW | RTLD_NOLOAD) ? "stays" : "goes");
        (void)mmap(place.dli_fbase, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
    return 0;
}
