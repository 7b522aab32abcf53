/* A mock of a library of aclnn operators that prints what it is given. */
#include "tests/mocks/log_arguments.h"

int aclnnAddGetWorkspaceSize(long a, long b, long c, long d, long e, long f, long g, double alpha,
                             long h)
{
    return LOG(a, b, c, d, e, f, g, alpha, h) + (a ? 0 : 161001);
}

int aclnnAdd(void *workspace, uint64_t size, void *plan, void *stream)
{
    return LOG(workspace, size, plan, stream) + (plan ? 0 : 561103);
}

/* A linker may give functions with the same code one address. */
extern __typeof__(aclnnAdd) aclnnAddV2 __attribute__((alias("aclnnAdd")));
extern __typeof__(aclnnAddGetWorkspaceSize) aclnnAddV2GetWorkspaceSize
    __attribute__((alias("aclnnAddGetWorkspaceSize")));

int aclnnInit(const char *path)
{
    return LOG(path);
}
