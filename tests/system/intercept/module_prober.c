/* Prints what lookups of a runtime's names find, and calls each clFlush that it finds. */
#include <dlfcn.h>
#include <stdio.h>

#include "tests/mocks/opencl.h"
#include "tests/system/support/module.h"

/* The mock has no clSVMFree. */
#pragma weak clFlush
#pragma weak clSVMFree

static void report(const char *label, void *found)
{
    const char *error = dlerror();
    printf("%s: %s, %s\n", label, found ? "found" : "missing", error ? "error" : "no error");
}

static void report_flush(const char *label, void *found)
{
    report(label, found);
    cl_int (*flush)(cl_command_queue) = NULL;
    *(void **)&flush = found;
    if (flush)
        printf("called: %d\n", flush(NULL));
}

static void probe(const char *label, void *handle)
{
    printf("%s\n", label);
    report_flush("plain", dlsym(handle, "clFlush"));
    report_flush("versioned", dlvsym(handle, "clFlush", "OPENCL_1.0"));
    report("wrong version", dlvsym(handle, "clFlush", "OPENCL_9.9"));
    report("absent", dlsym(handle, "clSVMFree"));
    report("absent, versioned", dlvsym(handle, "clSVMFree", "OPENCL_2.0"));
    report("unknown", dlsym(handle, "clNoSuchFunction"));
    report("own", dlsym(handle, "module_run"));
    report("libc", dlsym(handle, "puts"));
}

void module_run(void)
{
    printf("weak: %d %d\n", clFlush != NULL, clSVMFree != NULL);
    probe("default", RTLD_DEFAULT);
    probe("next", RTLD_NEXT);
    probe("program", dlopen(NULL, RTLD_LAZY));
    if (!dlsym(RTLD_DEFAULT, "clSVMFree"))
        printf("%s\n", dlerror());
}
