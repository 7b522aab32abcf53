/* timed_host PART LIBRARY [LIBRARY ABOVE]: runs a part from one of the timed_*.c beside it. */
#include "tests/system/runtimes/timed_host.h"

#include <dlfcn.h>

const char *path;
void *runtime, *above;
const struct mock *device;
word stream, other;
_Thread_local bool is_quiet;

int call(void *library, const char *name, const word *a)
{
    int (*function)(word, word, word, word, word, word, word, word, word, word, word) =
        dlsym(library, name);
    device->announce(name);
    int status = function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10]);
    if (!is_quiet)
        printf("%s %d %d\n", name, status, device->errors());
    return status;
}

void launch(word on, word microseconds)
{
#ifdef ASCEND
    CALL(aclrtLaunchKernel, 0x100, microseconds, 0, 0, on);
#else
    CALL(PICK(cuLaunchKernel, hipModuleLaunchKernel, ), 0x100, microseconds, 1, 1, 1, 1, 1, 0, on);
#endif
}

void launch_held(word on, word microseconds)
{
    device->hold();
    launch(on, microseconds);
    device->release();
}

void choose(word number)
{
#ifdef CUDA
    word context = 0;
    CALL(cuDevicePrimaryCtxRetain, AT(context), number);
    CALL(cuCtxSetCurrent, context);
#else
    CALL(PICK(, hipSetDevice, aclrtSetDevice), number);
#endif
}

word new_stream(void)
{
    word made = 0;
    CALL(STREAM_CREATE, AT(made));
    return made;
}

void start(void)
{
    runtime = dlopen(path, RTLD_NOW);
    device = dlsym(runtime, "mock");
    CALL(PICK(cuInit, hipPeekAtLastError, aclInit), 0);
    choose(0);
    stream = new_stream();
    other = new_stream();
}

void leave_at_once(void)
{
    (void)fflush(stdout);
    _exit(0);
}

int main(int count, char **arguments)
{
    path = arguments[2];
    start();
    if (count > 3) {
        above = dlopen(arguments[3], RTLD_NOW);
        ((void (*)(void *))dlsym(above, "mock_build_on"))(runtime);
    }
    char name[64];
    (void)snprintf(name, sizeof(name), "part_%s", arguments[1]);
    void (*part)(void) = dlsym(RTLD_DEFAULT, name);
    if (!part)
        return 2;
    part();
    return 0;
}
