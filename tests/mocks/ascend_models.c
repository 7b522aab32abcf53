/*
 * What the mock in ascend.c lacks for models, tensors and profiling. With MOCK_PROFILER_OFF it
 * refuses the profiler's calls. With COMPILER it is the library of aclopCompileAndExecuteV2 alone.
 */
#include <stdlib.h>
#include <string.h>

#include "tests/mocks/log_arguments.h"

#ifdef COMPILER
int aclopCompileAndExecuteV2(void)
{
    return 0;
}
#else

enum { REFUSED = 100043 };

struct tensor {
    int type;
    int format;
    size_t rank;
    int64_t shape[8];
};

static uint64_t loaded; /* a bit for each id */

static int load(uint32_t *id)
{
    *id = (uint32_t)__builtin_ctzll(~(loaded | 1));
    loaded |= 1UL << *id;
    return 0;
}

static int unload(uint32_t id)
{
    int status = loaded >> id & 1 ? 0 : 100011;
    loaded &= ~(1UL << id);
    return status;
}

static struct tensor *new_tensor(int type, int rank, const int64_t *shape, int format)
{
    static struct tensor tensors[64];
    static size_t count;
    struct tensor *made = &tensors[count++];
    *made = (struct tensor){type, format, rank && shape[0] == -2 ? (size_t)-2 : (size_t)rank};
    memcpy(made->shape, shape, (size_t)rank * sizeof(*shape));
    return made;
}

static int profile(void)
{
    return getenv("MOCK_PROFILER_OFF") ? REFUSED : 0;
}

static uintptr_t fresh(void)
{
    static uintptr_t last = 0x7000;
    return last += 16;
}

#define MOCK(type, name, parameters, ...)                                                          \
    type name parameters                                                                           \
    {                                                                                              \
        return (__VA_ARGS__);                                                                      \
    }
#define PROFILER(name) MOCK(int, name, (void), LOG(0), profile())

typedef uintptr_t word;

/* clang-format off */
MOCK(int, aclmdlLoadFromFileWithMem, (const char *path, uint32_t *id), *path ? load(id) : 100003)
MOCK(int, aclmdlLoadFromMem, (word memory, word size, uint32_t *id), load(id))
MOCK(int, aclmdlLoadWithConfig, (word config, uint32_t *id), load(id))
MOCK(int, aclmdlSetConfigOpt, (void), 0)
MOCK(int, aclmdlSetDynamicBatchSize, (void), 0)
MOCK(int, aclmdlUnload, (uint32_t id), unload(id))
MOCK(int, aclmdlBundleLoadFromFile, (const char *path, uint32_t *id), *id = 40, 0)
MOCK(int, aclmdlBundleGetModelId, (uint32_t bundle, word index, uint32_t *id), *id = bundle + 1 + index, 0)
MOCK(int, aclmdlBundleUnload, (void), 0)
MOCK(int, aclmdlRIDestroy, (void), 0)

MOCK(void *, aclCreateTensorDesc, (int type, int rank, const int64_t *shape, int format), new_tensor(type, rank, shape, format))
MOCK(int, aclGetTensorDescType, (struct tensor *tensor), LOG(0), tensor->type)
MOCK(int, aclGetTensorDescFormat, (struct tensor *tensor), tensor->format)
MOCK(size_t, aclGetTensorDescNumDims, (struct tensor *tensor), tensor->rank)
MOCK(int, aclGetTensorDescDimV2, (struct tensor *tensor, size_t i, int64_t *size), *size = tensor->shape[i], 0)

MOCK(word, aclprofCreateConfig, (void), fresh())
MOCK(word, aclprofCreateStamp, (void), profile() ? 0 : fresh())
MOCK(int, aclprofRangeStart, (word stamp, uint32_t *id), profile() ? REFUSED : (*id = fresh(), 0))
PROFILER(aclprofStart)
PROFILER(aclprofStop)
PROFILER(aclprofModelSubscribe)
PROFILER(aclprofModelUnSubscribe)
PROFILER(aclprofGetStepTimestamp)
PROFILER(aclprofSetStampTraceMessage)
PROFILER(aclprofDestroyStamp)
PROFILER(aclprofPush)
PROFILER(aclprofPop)
PROFILER(aclprofMark)
PROFILER(aclprofMarkEx)
PROFILER(aclprofRangeStop)

MOCK(word, mstxDomainCreateA, (void), profile() ? 0 : 0xd0)
MOCK(word, mstxRangeStartA, (void), profile() ? 0 : 0xe0)
MOCK(word, mstxDomainRangeStartA, (word domain), LOG(domain), profile() ? 0 : 0xe1)
MOCK(int, mstxRangeEnd, (word range), LOG(range))
MOCK(int, mstxDomainRangeEnd, (word domain, word range), LOG(domain, range))
MOCK(int, mstxMarkA, (void), 0)
MOCK(int, mstxDomainMarkA, (word domain), LOG(domain))
MOCK(int, mstxDomainDestroy, (word domain), LOG(domain))
/* clang-format on */
#endif
