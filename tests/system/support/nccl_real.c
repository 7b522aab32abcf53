/* Asks the real NCCL what it can answer without a device. */
/* lint: -isystem $CUDA/include */
#include <nccl.h>
#include <stdio.h>

int main(void)
{
    int version = 0;
    ncclResult_t result = ncclGetVersion(&version);
    printf("%s %d\n", ncclGetErrorString(result), version == NCCL_VERSION_CODE);
    printf("%d\n", ncclAllReduce(NULL, NULL, 1000, ncclBfloat16, ncclSum, NULL, NULL));
    return 0;
}
