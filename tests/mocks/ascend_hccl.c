/* A mock of HCCL that prints what it is given. */
#include "tests/mocks/ascend.h"
#include "tests/mocks/log_arguments.h"

int HcclAllReduce(void *in, void *out, uint64_t count, int type, int op, void *comm, void *stream)
{
    return LOG(in, out, count, type, op, comm, stream);
}

int HcclReduceScatter(void *in, void *out, uint64_t count, int type, int op, void *comm,
                      void *stream)
{
    return LOG(in, out, count, type, op, comm, stream);
}

int HcclReduce(void *in, void *out, uint64_t count, int type, int op, uint32_t root, void *comm,
               void *stream)
{
    return LOG(in, out, count, type, op, root, comm, stream);
}

int HcclScatter(void *in, void *out, uint64_t count, int type, uint32_t root, void *comm,
                void *stream)
{
    return LOG(in, out, count, type, root, comm, stream);
}

int HcclAllGather(void *in, void *out, uint64_t count, int type, void *comm, void *stream)
{
    return LOG(in, out, count, type, comm, stream);
}

int HcclBroadcast(void *data, uint64_t count, int type, uint32_t root, void *comm, void *stream)
{
    return LOG(data, count, type, root, comm, stream);
}

int HcclSend(void *data, uint64_t count, int type, uint32_t peer, void *comm, void *stream)
{
    return LOG(data, count, type, peer, comm, stream);
}

int HcclRecv(void *data, uint64_t count, int type, uint32_t peer, void *comm, void *stream)
{
    return LOG(data, count, type, peer, comm, stream);
}

int HcclAlltoAll(void *in, uint64_t in_count, int in_type, void *out, uint64_t out_count,
                 int out_type, void *comm, void *stream)
{
    return LOG(in, in_count, in_type, out, out_count, out_type, comm, stream);
}

int HcclAlltoAllV(void *in, void *in_counts, void *in_offsets, int in_type, void *out,
                  void *out_counts, void *out_offsets, int out_type, void *comm, void *stream)
{
    return LOG(in, in_counts, in_offsets, in_type, out, out_counts, out_offsets, out_type, comm,
               stream);
}

int HcclBatchSendRecv(struct hccl_item *items, uint32_t count, void *comm, void *stream)
{
    LOG(count, comm, stream);
    if (!comm)
        return 2;
    return 0;
}

int HcclBarrier(void *comm, void *stream)
{
    return LOG(comm, stream);
}

int HcclFromTheFuture(long a)
{
    return LOG(a);
}

int HcclAllGatherV(void *in, uint64_t count, void *out, void *counts, void *offsets, int type,
                   void *comm, void *stream)
{
    return LOG(in, count, out, counts, offsets, type, comm, stream);
}

int HcclReduceScatterV(void *in, void *counts, void *offsets, void *out, uint64_t count, int type,
                       int op, void *comm, void *stream)
{
    return LOG(in, counts, offsets, out, count, type, op, comm, stream);
}
