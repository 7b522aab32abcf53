/* Calls the mock NCCL in the way that its argument names. */
/* lint: -isystem $CUDA/include */
#include <string.h>

#include "tests/mocks/nccl.h"
#include "tests/mocks/nccl_streams.h"

#define IN ((void *)0x1000)
#define OUT ((void *)0x2000)

static void collectives(void)
{
    ncclComm_t comm = NULL;
    ncclUniqueId id = {{[0] = 17, [NCCL_UNIQUE_ID_BYTES - 1] = 19}};
    ncclCommInitRank(&comm, 8, id, 5);
    ncclReduce(IN, OUT, 101, ncclFloat, ncclMax, 3, comm, NULL);
    ncclAllReduce(IN, OUT, 1UL << 33, ncclFloat, ncclMax, comm, NULL);
    ncclReduceScatter(IN, OUT, 103, ncclFloat, ncclMax, comm, NULL);
    ncclBroadcast(IN, OUT, 104, ncclFloat, 3, comm, NULL);
    ncclGather(IN, OUT, 105, ncclFloat, 3, comm, NULL);
    ncclScatter(IN, OUT, 106, ncclFloat, 3, comm, NULL);
    ncclAllGather(IN, OUT, 107, ncclFloat, comm, NULL);
    ncclAlltoAll(IN, OUT, 108, ncclFloat, comm, NULL);
    ncclBcast(IN, 109, ncclFloat, 4, comm, NULL);
    ncclSend(IN, 110, ncclFloat, 4, comm, NULL);
    ncclRecv(OUT, 111, ncclFloat, 4, comm, NULL);
    ncclAllToAll(IN, OUT, 112, ncclFloat, comm, NULL);
    ncclAllReduceWithBias(IN, OUT, 113, ncclFloat, ncclMax, comm, NULL, IN);
    ncclAllToAllv(IN, IN, IN, OUT, OUT, OUT, ncclFloat, comm, NULL);
}

static void types(void)
{
    const int all[] = {
        ncclInt8,   ncclUint8, ncclFloat8e4m3, ncclFloat8e5m2, ncclHalf,   ncclBfloat16, ncclInt32,
        ncclUint32, ncclFloat, ncclInt64,      ncclUint64,     ncclDouble, 99,           -1};
    for (size_t i = 0; i < sizeof(all) / sizeof(*all); i++)
        ncclSend(IN, 1, (ncclDataType_t)all[i], 0, NULL, NULL);
}

static void statuses(void)
{
    ncclSend(IN, 1, ncclChar, 0, (ncclComm_t)ncclSuccess, NULL);
    ncclSend(IN, 10, ncclChar, 0, (ncclComm_t)ncclInProgress, NULL);
    ncclSend(IN, 100, ncclChar, 0, (ncclComm_t)ncclInvalidUsage, NULL);
}

static void streams(void)
{
    void *context = NULL;
    void *cuda = NULL;
    void *hip = NULL;
    cuCtxCreate_v2(&context, 0, 3);
    cuStreamCreate(&cuda, 0);
    hipSetDevice(5);
    hipStreamCreate(&hip);
    void *all[] = {cuda, hip, NULL, cudaStreamLegacy, (void *)0x5300};
    for (size_t i = 0; i < sizeof(all) / sizeof(*all); i++)
        ncclAllReduce(IN, OUT, 1, ncclFloat, ncclSum, NULL, all[i]);
    cuStreamBeginCapture_v2(cuda, 0);
    ncclAllReduce(IN, OUT, 1, ncclFloat, ncclSum, NULL, cuda);
}

int main(int count, char **arguments)
{
    const char *names[] = {"collectives", "types", "statuses", "streams"};
    void (*const parts[])(void) = {collectives, types, statuses, streams};
    for (size_t i = 0; i < sizeof(parts) / sizeof(*parts); i++)
        if (strcmp(arguments[1], names[i]) == 0)
            parts[i]();
    return 0;
}
