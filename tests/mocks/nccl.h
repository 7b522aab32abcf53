/* NCCL's real header, and what RCCL adds to it. */
#pragma once

#include <nccl.h>

ncclResult_t ncclAllToAll(const void *in, void *out, size_t count, ncclDataType_t type,
                          ncclComm_t comm, cudaStream_t stream);
ncclResult_t ncclAllToAllv(const void *in, const size_t *in_counts, const size_t *in_offsets,
                           void *out, const size_t *out_counts, const size_t *out_offsets,
                           ncclDataType_t type, ncclComm_t comm, cudaStream_t stream);
ncclResult_t ncclAllReduceWithBias(const void *in, void *out, size_t count, ncclDataType_t type,
                                   ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream,
                                   const void *bias);
