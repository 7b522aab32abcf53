/* Reaches HIP as Triton does, through a local handle and the resolver. Fails on a wrong pointer. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

typedef int resolver(const char *name, void **function, int version, uint64_t flags, int *found);

static void *library;
static int mismatches;

static void *resolve(const char *by, const char *name, int version, uint64_t flags,
                     const char *symbol)
{
    void *function = NULL;
    ((resolver *)dlsym(library, by))(name, &function, version, flags, NULL);
    mismatches += function != dlsym(library, symbol);
    return function;
}

int main(int argc, char **argv)
{
    library = dlopen(argv[1], RTLD_LAZY | RTLD_LOCAL);
    const char *by = "hipGetProcAddress";
    int (*find)(void **, void *, const char *) =
        resolve(by, "hipModuleGetFunction", 700, 0, "hipModuleGetFunction");
    int (*launch)(void *, int, int, int, int, int, int, int, void *, void *, void *) =
        resolve(by, "hipModuleLaunchKernel", 700, 0, "hipModuleLaunchKernel");
    int (*describe)(void *, int) =
        resolve(by, "hipGetDeviceProperties", 700, 0, "hipGetDevicePropertiesR0600");
    int (*fill)(void *, int, size_t) = resolve(by, "hipMemset", 700, 2, "hipMemset_spt");
    resolve(by, "hipGetDeviceProperties", 500, 0, "hipGetDeviceProperties");
    resolve(by, "hipNewerThanTheTable", 700, 0, "hipNewerThanTheTable");
    resolve(by, "hipMissing", 700, 0, "hipMissing");
    resolve("hipGetProcAddress_spt", "hipMemset", 700, 0, "hipMemset_spt");
    resolve("hipGetDriverEntryPoint", "hipMemset", 0, 0, "hipMemset");
    resolve("hipGetDriverEntryPoint_spt", "hipMalloc", 0, 0, "hipMalloc");

    void *kernel;
    find(&kernel, &library, "add_kernel");
    launch(kernel, 97, 1, 1, 256, 1, 1, 0, NULL, NULL, NULL);
    describe(NULL, 0);
    fill(NULL, 0, 5);
    return mismatches;
}
