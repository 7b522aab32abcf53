/* lint: -I$CUDA/include */
/* Prints what a real CUDA runtime or HIP answers, whether or not there is a GPU. */
#include <stdio.h>

#include "tests/mocks/gpu_runtime.h"

int main(void)
{
    char bytes[16] = "";
    void *device = NULL;
    int version = 0;
    printf("%d\n", API(DriverGetVersion)(&version));
    printf("%d\n", API(Malloc)(&device, 16));
    printf("%d\n", API(Memcpy)(device, bytes, 16, API(MemcpyHostToDevice)));
    printf("%d\n", API(GetLastError)());
    printf("%d\n", API(CreateChannelDesc)(1, 2, 3, 4, API(ChannelFormatKindFloat)).w);
    return 0;
}
