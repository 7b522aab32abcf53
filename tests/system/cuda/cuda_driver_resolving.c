/* cuda_driver_resolving PART: asks cuGetProcAddress the awkward questions. */
/* lint: -I$CUDA/include */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/mocks/cuda_driver.h"

#define CALL(like, pointer) ((__typeof__(&(like)))(pointer))

static void *resolve(const char *name, int release, uint64_t flags)
{
    void *found = HANDLE(1);
    CUdriverProcAddressQueryResult result = 9;
    CUresult status = cuGetProcAddress_v2(name, &found, release, flags, &result);
    const char *answer = found == HANDLE(1) ? "untouched" : found ? "found" : "null";
    printf("%s: %d %d %s\n", name ? name : "no name", status, result, answer);
    return found;
}

static void itself(void)
{
    void *old = NULL;
    void *found = NULL;
    CALL(cuGetProcAddress_v2, resolve("cuGetProcAddress", 12000, 0))
    ("cuGetProcAddress", &old, 11030, 0, NULL);
    CALL(cuGetProcAddress, old)("cuInit", &found, 2000, 0);
    CALL(cuInit, found)(0);
}

static void flavours(void)
{
    void *legacy = resolve("cuStreamQuery", 12000, CU_GET_PROC_ADDRESS_LEGACY_STREAM);
    void *own = resolve("cuStreamQuery", 12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    void *only = resolve("cuLaunchGridAsync", 12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    void *narrow = resolve("cuMemcpyHtoD", 3010, 0);
    void *wide = resolve("cuMemcpyHtoD", 12080, 0);
    setenv("MOCK_LOG", "names", 1);
    CALL(cuStreamQuery, legacy)(NULL);
    CALL(cuStreamQuery, own)(NULL);
    mock_fails(CUDA_ERROR_INVALID_HANDLE);
    CALL(cuLaunchGridAsync, only)(NULL, 1, 1, NULL);
    CALL(cuMemcpyHtoD_v2, narrow)(0, NULL, 0x100000005);
    CALL(cuMemcpyHtoD_v2, wide)(0, NULL, 0x100000005);
}

static void nothing(void)
{
    resolve("", 0, 0);
    resolve("cuNoSuchFunction", 12000, 0);
    resolve("cuLaunchKernelEx", 11000, 0);
    resolve("cuInit", 99000, 0);
    resolve(NULL, 12000, 0);
    printf("%d\n", cuGetProcAddress("cuInit", NULL, 12000, 0));
}

static void newer(void)
{
    CALL(cuMemcpyHtoD_v2, resolve("cuMemcpyHtoD", 14000, 0))(0, NULL, 77);
    printf("%d\n", ((int (*)(long))resolve("cuMemcpy2D", 14000, 0))(41));
    printf("%d\n", ((int (*)(void))resolve("cuGetProcAddress", 15000, 0))());
}

static void unknown(void)
{
    void *routes[] = {(void *)cuNewerThanTable, resolve("cuNewerThanTable", 14000, 0),
                      dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuNewerThanTable")};
    for (int i = 0; i < 3 && routes[i]; i++)
        printf("%d\n", CALL(cuNewerThanTable, routes[i])(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12));
}

static void ours(void)
{
    void *first = resolve("cuInit", 12000, 0);
    mock_gives((uintptr_t)first, 0);
    void *second = resolve("cuInit", 12000, 0);
    printf("%d %d\n", first == second, first == dlsym(RTLD_DEFAULT, "cuInit"));
    CALL(cuInit, second)(0);
}

static CUresult elsewhere(unsigned flags)
{
    return 123;
}

static void redirected(void)
{
    void *first = resolve("cuInit", 12000, 0);
    mock_gives((uintptr_t)elsewhere, 0);
    CALL(cuInit, resolve("cuInit", 12000, 0))(0);
    CALL(cuInit, first)(0);
}

int main(int count, char **arguments)
{
#define PART(name) (strcmp(arguments[count - 1], #name) == 0 && (name(), true))
    return !(PART(itself) || PART(flavours) || PART(nothing) || PART(newer) || PART(unknown) ||
             PART(ours) || PART(redirected));
}
