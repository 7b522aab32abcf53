/*
 * How a mock Level Zero driver fills the loader's tables. The build makes every getter that has no
 * TABLE an alias of mock_empty_table().
 */
#pragma once

#include <level_zero/ze_ddi.h>

ze_result_t mock_empty_table(ze_api_version_t version, void *table)
{
    return ZE_RESULT_SUCCESS;
}

/* `later` sets fields that the installed headers may not have. */
#define TABLE(name, type, later, ...)                                                              \
    ze_result_t zeGet##name##ProcAddrTable(ze_api_version_t version, ze_##type##_dditable_t *t)    \
    {                                                                                              \
        __VA_ARGS__;                                                                               \
        later;                                                                                     \
        return ZE_RESULT_SUCCESS;                                                                  \
    }
#define SINCE(minor, index, function)                                                              \
    if (version >= ZE_MAKE_VERSION(1, minor))                                                      \
    ((void **)t)[index] = (void *)function
