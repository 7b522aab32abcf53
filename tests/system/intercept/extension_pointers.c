/* Asks for extensions that the runtime has and lacks, and calls the one that it has. */
#include <stdio.h>

#include "tests/mocks/opencl.h"

static void *extension(const char *name)
{
    return clGetExtensionFunctionAddressForPlatform(NULL, name);
}

int main(void)
{
    printf("unknown %d\n", extension("clNoSuchMOCK") != NULL);
    printf("known but absent %d\n", extension("clEnqueueMemcpyINTEL") != NULL);
    void *first = extension("clWeighMOCK");
    printf("stable %d\n", first == extension("clWeighMOCK"));
    mock_weigh *weigh = NULL;
    *(void **)&weigh = extension("clWeighMOCK");
    printf("%.2f\n", weigh(0.5, 2, 3.25F, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13.5));
    return 0;
}
