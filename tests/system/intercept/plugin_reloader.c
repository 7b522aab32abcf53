/* plugin_reloader RUNTIME same|elsewhere waits|leaves: loads, uses and closes it, thrice. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/mocks/timed_device.h"

#define CALL(name, ...) call(TEXT(name), (word[11]){__VA_ARGS__})

enum { ROUNDS = 3, LAUNCHES = 20 };

static void *runtime;
static const struct mock *device;

static void call(const char *name, const word *a)
{
    int (*function)(word, word, word, word, word, word, word, word, word, word, word) = NULL;
    *(void **)&function = dlsym(runtime, name);
    device->announce(name);
    int status = function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10]);
    if (status)
        printf("%s: %d\n", name, status);
}

static void use(bool waits)
{
    word stream = 0;
#ifdef CUDA
    word context = 0;
    CALL(cuInit, 0);
    CALL(cuCtxCreate_v2, (word)&context);
#else
    CALL(PICK(, hipSetDevice, aclrtSetDevice), 0);
#endif
    CALL(STREAM_CREATE, (word)&stream);
    for (int i = 0; i < LAUNCHES; i++) {
#ifdef ASCEND
        CALL(aclrtLaunchKernel, 0x100, 10, 0, 0, stream);
#else
        CALL(PICK(cuLaunchKernel, hipModuleLaunchKernel, ), 0x100, 10, 1, 1, 1, 1, 1, 0, stream);
#endif
    }
    if (waits)
        CALL(STREAM_WAIT, stream);
}

int main(int count, char **arguments)
{
    for (int round = 0; round < ROUNDS; round++) {
        runtime = dlopen(arguments[1], RTLD_NOW);
        device = dlsym(runtime, "mock");
        use(strcmp(arguments[3], "waits") == 0);

        Dl_info place;
        dladdr(device, &place);
        dlclose(runtime);
        puts(dlopen(arguments[1], RTLD_NOW | RTLD_NOLOAD) ? "stays" : "goes");
        if (strcmp(arguments[2], "elsewhere") == 0)
            (void)mmap(place.dli_fbase, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
    return 0;
}
