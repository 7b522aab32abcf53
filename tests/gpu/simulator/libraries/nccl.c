/* A stand-in for NCCL with one rank, whose collectives last as if it had peers. */
/* lint: -I$CUDA/include */
#include <stdlib.h>
#include <string.h>

#include "tests/gpu/simulator/client.h"

enum { VERSION = 23203, INVALID_ARGUMENT = 4, LEAST_NS = 10000, BYTES_PER_NS = 200 };

struct unique_id {
    char bytes[128];
};

static int tell(int *answer, int value)
{
    *answer = value;
    return 0;
}

int ncclGetVersion(int *version)
{
    return tell(version, VERSION);
}

int ncclCommCount(void *communicator, int *count)
{
    return tell(count, 1);
}

int ncclCommUserRank(void *communicator, int *rank)
{
    return tell(rank, 0);
}

int ncclCommCuDevice(const int *communicator, int *device)
{
    return tell(device, *communicator);
}

int ncclCommGetAsyncError(void *communicator, int *error)
{
    return tell(error, 0);
}

int ncclGetUniqueId(struct unique_id *id)
{
    *id = (struct unique_id){"simulated"};
    return 0;
}

int ncclCommInitRankConfig(int **communicator, int ranks, struct unique_id id, int rank)
{
    *communicator = malloc(sizeof(**communicator));
    return ranks == 1 ? (int)DRIVER(cuCtxGetDevice)(*communicator) : INVALID_ARGUMENT;
}

static int collect(CUfunction *kernel, const char *name, const void *from, void *to, size_t count,
                   int type, CUstream stream)
{
    static const size_t sizes[] = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1};
    size_t bytes = count * sizes[type];
    if (to != from)
        memcpy(to, from, bytes);
    return (int)launch_timed(kernel, name, 16, LEAST_NS + bytes / BYTES_PER_NS, stream);
}

int ncclAllReduce(const void *from, void *to, size_t count, int type, int operation,
                  void *communicator, CUstream stream)
{
    static CUfunction kernel;
    return collect(&kernel, "ncclDevKernel_AllReduce", from, to, count, type, stream);
}

int ncclAllGather(const void *from, void *to, size_t count, int type, void *communicator,
                  CUstream stream)
{
    static CUfunction kernel;
    return collect(&kernel, "ncclDevKernel_AllGather", from, to, count, type, stream);
}

int ncclBcast(void *data, size_t count, int type, int root, void *communicator, CUstream stream)
{
    static CUfunction kernel;
    return collect(&kernel, "ncclDevKernel_Broadcast", data, data, count, type, stream);
}

SUCCEEDS(ncclGroupStart)
SUCCEEDS(ncclGroupEnd)
SUCCEEDS(ncclCommAbort)
SUCCEEDS(ncclCommFinalize)
SUCCEEDS(ncclCommDestroy)
