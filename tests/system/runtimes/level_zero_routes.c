/* Reaches the Level Zero loader by the route that its argument names: by link if LINKED, else by
 * dlsym. */
/* lint: -I/usr/include/level_zero */
#include <dlfcn.h>
#include <level_zero/ze_ddi.h>
#include <stdio.h>
#include <string.h>

#include "tests/mocks/level_zero.h"

static void *loader;

#ifdef LINKED
#define CALL(name) name
#else
#define CALL(name) ((__typeof__(&name))dlsym(loader, #name))
#endif

static ze_driver_handle_t driver;

/* A caller built for 1.0 has a shorter table, and something else after it. */
static int old_table(void)
{
    ze_context_dditable_t table = {.pfnCreateEx = (ze_pfnContextCreateEx_t)puts};
    ze_context_handle_t context;
    return CALL(zeGetContextProcAddrTable)(ZE_API_VERSION_1_0, &table) ||
           table.pfnCreate(driver, &(ze_context_desc_t){0}, &context) ||
           printf("%d\n", table.pfnCreateEx == (ze_pfnContextCreateEx_t)puts) < 0;
}

static int tables(void)
{
    ze_command_list_dditable_t table = {0};
    ze_command_list_handle_t list;
    for (int i = 0; i < 2; i++)
        if (CALL(zeGetCommandListProcAddrTable)(ZE_API_VERSION_CURRENT, &table))
            return 1;
    printf("%x\n", CALL(zeGetCommandListProcAddrTable)(ZE_API_VERSION_CURRENT, NULL));
    return table.pfnCreate(NULL, NULL, &(ze_command_list_desc_t){0}, &list) ||
           table.pfnAppendMemoryCopy(list, NULL, NULL, 10, NULL, 0, NULL) ||
           CALL(zeCommandListAppendMemoryCopy)(list, NULL, NULL, 1, NULL, 0, NULL) ||
           table.pfnReset != NULL;
}

static int extension(void)
{
    ze_result_t (*function)(uint64_t) = NULL;
    return CALL(zeDriverGetExtensionFunctionAddress)(driver, "zexMockFunction",
                                                     (void **)&function) ||
           function(7);
}

static int by_value(void)
{
    typedef ze_result_t launch(void *, void *, ze_group_count_t, ze_group_count_t, void *, void *,
                               void *, uint32_t, void **);
    void *table[128] = {0};
    launch *exported = (launch *)dlsym(loader, "zeCommandListAppendLaunchKernelWithArguments");
    ze_group_count_t groups = {9, 8, 7}, size = {6, 5, 4};
    void *awaited = (void *)0x52, *list = (void *)0x71;
    ze_kernel_handle_t kernel;
    return CALL(zeKernelCreate)(NULL, &(ze_kernel_desc_t){.pKernelName = "new"}, &kernel) ||
           CALL(zeGetCommandListProcAddrTable)(ZE_MAKE_VERSION(1, 14), (void *)table) ||
           exported(list, kernel, groups, size, (void *)1, (void *)2, (void *)3, 1, &awaited) ||
           ((launch *)table[LAUNCH_WITH_ARGUMENTS_AT])(list, kernel, size, groups, (void *)1,
                                                       (void *)2, (void *)3, 1, &awaited);
}

static int recording(void)
{
    typedef ze_result_t function(void *list, void *second, void *third);
    ze_command_list_handle_t list, clone;
    void *graph;
    return CALL(zeCommandListCreateImmediate)(NULL, NULL, &(ze_command_queue_desc_t){0}, &list) ||
           ((function *)dlsym(loader, "zeCommandListBeginGraphCaptureExt"))(list, NULL, NULL) ||
           CALL(zeCommandListAppendBarrier)(list, NULL, 0, NULL) ||
           ((function *)dlsym(loader, "zeCommandListEndGraphCaptureExt"))(list, NULL, &graph) ||
           CALL(zeCommandListAppendBarrier)(list, NULL, 0, NULL) ||
           CALL(zeCommandListCreate)(NULL, NULL, &(ze_command_list_desc_t){0}, &list) ||
           ((function *)dlsym(loader, "zeCommandListCreateCloneExp"))(list, &clone, NULL) ||
           CALL(zeCommandListAppendBarrier)(clone, NULL, 0, NULL);
}

static int init_drivers(void)
{
    typedef ze_result_t init(uint32_t * count, ze_driver_handle_t * drivers, void *description);
    struct {
        uint32_t type;
        const void *next;
        uint32_t flags;
    } description = {0x20021, NULL, 1};
    uint32_t count = 1;
    return ((init *)dlsym(loader, "zeInitDrivers"))(&count, &driver, &description);
}

int run(const char *route)
{
    uint32_t count = 1;
    if (strcmp(route, "by_value") == 0)
        return init_drivers() || by_value();
    if (strcmp(route, "recording") == 0)
        return init_drivers() || recording();
    if (CALL(zeInit)(0) || CALL(zeDriverGet)(&count, &driver))
        return 2;
    return strcmp(route, "tables") == 0      ? tables()
           : strcmp(route, "old_table") == 0 ? old_table()
                                             : extension();
}

/* With a second argument, a library built from this file does the work. */
int main(int count, char **arguments)
{
    if (count > 2)
        return ((int (*)(const char *))dlsym(dlopen(arguments[2], RTLD_LAZY), "run"))(arguments[1]);
#ifndef LINKED
    loader = dlopen("libze_loader.so.1", RTLD_LAZY);
#endif
    if (strcmp(arguments[1], "sysman_first") == 0)
        ((ze_result_t(*)(uint32_t))dlsym(loader, "zesInit"))(0);
    return run(arguments[1]);
}
