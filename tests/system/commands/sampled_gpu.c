/* Usage: cuda|ascend ORDINAL [NAME=VALUE]. Sets the variable, uses the device, and awaits EOF. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/mocks/opencl.h"

extern char **mock_identities;
int aclrtSetDevice(int device);
int cuDevicePrimaryCtxRetain(void **context, int device);

int main(int count, char **arguments)
{
    int ordinal = (int)strtol(arguments[2], NULL, 10);
    if (count > 3)
        putenv(arguments[3]);
    if (strcmp(arguments[1], "cuda") == 0)
        cuDevicePrimaryCtxRetain(&(void *){NULL}, ordinal);
    else
        aclrtSetDevice(ordinal);
    static char *pacer[2];
    pacer[0] = getenv("PACER");
    mock_identities = pacer;
    clCreateCommandQueue(NULL, (cl_device_id)mock_identities[0], 0, NULL);
    while (getchar() != EOF)
        continue;
    return 0;
}
