/* Gives a collective its count times the size of its data type. */
#include "hooks/gpu/collectives.h"

#include "hooks/gpu/gpu.h"

uint64_t gpu_data_type_size(const struct runtime *runtime, uint32_t type)
{
    /* int8, uint8, int32, uint32, int64, uint64, fp16, fp32, fp64, bf16, and two kinds of fp8 */
    static const uint8_t nccl[] = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1};
    /* int8, int16, int32, fp16, fp32, int64, uint64, uint8, uint16, uint32, fp64, bf16, int128,
     * a gap, and four kinds of 8-bit floats */
    static const uint8_t hccl[] = {1, 2, 4, 2, 4, 8, 8, 1, 2, 4, 8, 2, 16, 0, 1, 1, 1, 1};
    if (runtime->vendor == VENDOR_HUAWEI)
        return type < COUNT_OF(hccl) ? hccl[type] : 0;
    return type < COUNT_OF(nccl) ? nccl[type] : 0;
}

DECODER(gpu_collective)
{
    uint64_t size =
        gpu_data_type_size(function->runtime, (uint32_t)argument(invocation, function->at[1]));
    if (size)
        call_set(invocation->call, FIELD_BYTES, argument(invocation, function->at[0]) * size);
}
