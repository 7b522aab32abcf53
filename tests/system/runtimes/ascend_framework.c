/* Reaches the runtime as PyTorch on Ascend does: probe, open globally, look up, close at exit. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/mocks/ascend.h"
#include "tests/system/support/module.h"

static void *library;

static void *find(const char *name)
{
    void *found = dlsym(RTLD_DEFAULT, name);
    printf("%s: %s\n", name, found ? "global" : dlerror() ? "not yet" : "no error");
    if (found)
        return found;
    if (!library)
        library = dlopen(getenv("RUNTIME"), RTLD_LAZY | RTLD_GLOBAL);
    return dlsym(library, name);
}

#define FIND(name) ((__typeof__(name) *)(uintptr_t)find(#name))

void module_run(void)
{
    FIND(aclrtSetDevice)(1);
    FIND(aclrtMemcpyAsync)(NULL, 99, NULL, 64, 1, NULL);
    FIND(aclrtFromTheFuture)(1, 2, 3, 4, 5, 6, 7, 8, 9);
    printf("same %d\n", dlsym(library, "aclrtMemcpyAsync") == find("aclrtMemcpyAsync"));
    printf("absent %d\n", !find("aclrtMallocPhysical"));
}

__attribute__((destructor)) static void unload(void)
{
    FIND(aclFinalize)();
    printf("closed %d\n", dlclose(library));
}
