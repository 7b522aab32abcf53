/* Each file in errors/ is made from a runtime's headers by errors/derive.py. */
#include "tools/findings/error_names.h"

#include <string.h>

#include "buffer/base.h"

static const struct {
    const char *table;
    int32_t code;
    const char *name;
} names[] = {
#define ERROR(table, code, name) {#table, code, #name},
#include "tools/findings/errors/ascend.def"
#include "tools/findings/errors/cm.def"
#include "tools/findings/errors/cuda.def"
#include "tools/findings/errors/cuda_driver.def"
#include "tools/findings/errors/hccl.def"
#include "tools/findings/errors/hip.def"
#include "tools/findings/errors/level_zero.def"
#include "tools/findings/errors/nccl.def"
#include "tools/findings/errors/opencl.def"
#undef ERROR
};

const char *error_name(const char *api, const char *function, int64_t code)
{
    /* A collective library's api is the name of whichever build was loaded. */
    const char *table = strncmp(function, "Hccl", 4) == 0   ? "hccl"
                        : strncmp(function, "nccl", 4) == 0 ? "nccl"
                                                            : api;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].code == code && strcmp(names[i].table, table) == 0)
            return names[i].name;
    return NULL;
}
