/* A mock of NCCL and RCCL that prints what it is given. A communicator is the status to return. */
/* lint: -isystem $CUDA/include */
#include "tests/mocks/nccl.h"

#include "tests/mocks/log_arguments.h"

ncclResult_t ncclReduce(const void *in, void *out, size_t count, ncclDataType_t type,
                        ncclRedOp_t op, int root, ncclComm_t comm, cudaStream_t stream)
{
    LOG(in, out, count, type, op, root, comm, stream);
    return (ncclResult_t)(uintptr_t)comm;
}

ncclResult_t ncclAllReduce(const void *in, void *out, size_t count, ncclDataType_t type,
                           ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream)
{
    LOG(in, out, count, type, op, comm, stream);
    return (ncclResult_t)(uintptr_t)comm;
}

ncclResult_t ncclReduceScatter(const void *in, void *out, size_t count, ncclDataType_t type,
                               ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream)
{
    LOG(in, out, count, type, op, comm, stream);
    return (ncclResult_t)(uintptr_t)comm;
}

ncclResult_t ncclBroadcast(const void *in, void *out, size_t count, ncclDataType_t type, int root,
                           ncclComm_t comm, cudaStream_t stream)
{
    LOG(in, out, count, type, root, comm, stream);
    return (ncclResult_t)(uintptr_t)comm;
}

ncclResult_t ncclGather(const void *in, void *out, size_t count, ncclDataType_t type, int root,
                        ncclComm_t comm, cudaStream_t stream)
{
    LOG(in, out, count, type, root, comm, stream);
    return (ncclResult_t)(uintptr_t)comm;
}

ncclResult_t ncclScatter(const void *in, void *out, size_t count, ncclDataType_t type, int root,
                         ncclComm_t comm, cudaStream_t stream)
{
    LOG(in, out, count, type, root, comm, stream);
    return (ncclResult_t)(uintptr_t)comm;
}

ncclResult_t ncclAllGather(const void *in, void *out, size_t count, ncclDataType_t type,
                           ncclComm_t comm, cudaStream_t stream)
{
    LOG(in, out, count, type, comm, stream);
    return (ncclResult_t)(uintptr_t)comm;
}

ncclResult_t ncclAlltoAll(const void *in, void *out, size_t count, ncclDataType_t type,
                          ncclComm_t comm, cudaStream_t stream)
{
    LOG(in, out, count, type, comm, stream);
    return (ncclResult_t)(uintptr_t)comm;
}

ncclResult_t ncclAllToAll(const void *in, void *out, size_t count, ncclDataType_t type,
                          ncclComm_t comm, cudaStream_t stream)
{
    LOG(in, out, count, type, comm, stream);
    return (ncclResult_t)(uintptr_t)comm;
}

ncclResult_t ncclBcast(void *data, size_t count, ncclDataType_t type, int root, ncclComm_t comm,
                       cudaStream_t stream)
{
    LOG(data, count, type, root, comm, stream);
    return (ncclResult_t)(uintptr_t)comm;
}

ncclResult_t ncclSend(const void *data, size_t count, ncclDataType_t type, int peer,
                      ncclComm_t comm, cudaStream_t stream)
{
    LOG(data, count, type, peer, comm, stream);
    return (ncclResult_t)(uintptr_t)comm;
}

ncclResult_t ncclRecv(void *data, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream)
{
    LOG(data, count, type, peer, comm, stream);
    return (ncclResult_t)(uintptr_t)comm;
}

ncclResult_t ncclAllToAllv(const void *in, const size_t *in_counts, const size_t *in_offsets,
                           void *out, const size_t *out_counts, const size_t *out_offsets,
                           ncclDataType_t type, ncclComm_t comm, cudaStream_t stream)
{
    LOG(in, in_counts, in_offsets, out, out_counts, out_offsets, type, comm, stream);
    return (ncclResult_t)(uintptr_t)comm;
}

ncclResult_t ncclAllReduceWithBias(const void *in, void *out, size_t count, ncclDataType_t type,
                                   ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream,
                                   const void *bias)
{
    LOG(in, out, count, type, op, comm, stream, bias);
    return (ncclResult_t)(uintptr_t)comm;
}

ncclResult_t ncclCommInitRank(ncclComm_t *comm, int ranks, ncclUniqueId id, int rank)
{
    LOG(ranks, id.internal[0], id.internal[NCCL_UNIQUE_ID_BYTES - 1], rank);
    *comm = NULL;
    return ncclSuccess;
}
