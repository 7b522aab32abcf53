/* Usage: [LIBRARY]. Uses ROCTx, linked or with -DOPENS through dlsym(), and prints its results. */
#include <dlfcn.h>
#include <stdio.h>

#include "tests/mocks/opencl.h"
#include "tests/mocks/roctx.h"

#ifdef OPENS
#define CALL(function) ((__typeof__(&(function)))(uintptr_t)dlsym(library, #function))
#else
#define CALL(function) function
#pragma weak roctxProfilerPause
#pragma weak roctxProfilerResume
#endif

int main(int count, char **arguments)
{
    void *library = count > 1 ? dlopen(arguments[1], RTLD_NOW) : RTLD_DEFAULT;
    struct scene scene = scene_create();
    if (!dlsym(library, "roctxRangePushA")) {
        printf("no ROCTx: %d\n", CALL(roctxProfilerPause) != NULL);
        return 0;
    }
    CALL(roctxMarkA)("early");
    if (CALL(roctxProfilerResume))
        printf("%d\n", CALL(roctxProfilerResume)(0));
    uint64_t first = CALL(roctxRangeStartA)("first");
    uint64_t second = CALL(roctxRangeStartA)("second");
    printf("%lu %lu\n", first, second);
    printf("%d\n", CALL(roctxRangePushA)("outer"));
    CALL(roctxRangeStop)(first);
    printf("%d\n", CALL(roctxRangePushA)("inner"));
    clFinish(scene.queue);
    printf("%d\n", CALL(roctxRangePop)());
    printf("%d\n", CALL(roctxRangePop)());
    CALL(roctxRangeStop)(second);
    if (CALL(roctxProfilerPause))
        printf("%d\n", CALL(roctxProfilerPause)(0));
    CALL(roctxMarkA)("late");
    clFlush(scene.queue);
    return 0;
}
