/* Describes aclnn operators, of which each is a function that is its own kernel's name. */
#include "hooks/ascend/decoders.h"

static uint32_t kernels[UINT16_MAX + 1]; /* by the function's id */

static void named(uint16_t function, uint32_t kernel)
{
    SHARED_STORE(kernels[function], kernel);
}

static DECODER(launch)
{
    uint32_t kernel = SHARED_LOAD(kernels[(uint16_t)invocation->call->function]);
    if (kernel)
        call_set(invocation->call, FIELD_KERNEL, kernel);
}

/* A launch takes a workspace, its size, the plan and a stream. A plan takes the operands. */
const struct operator_rows aclnn_operators = {.pattern = "aclnn*",
                                              .suffix = "GetWorkspaceSize",
                                              .launch = {.runtime = &ascend_runtime,
                                                         .category = CATEGORY_LAUNCH,
                                                         .arguments = 4,
                                                         .stream = 4,
                                                         .before = launch},
                                              .plan = {.runtime = &ascend_runtime,
                                                       .category = CATEGORY_OTHER,
                                                       .arguments = ARGUMENTS_UNKNOWN},
                                              .named = named};
