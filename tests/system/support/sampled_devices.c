/*
 * Usage: IDENTITY... Uses each device but those after "later", which wait for a line of input.
 * Ends with status 7 at the end of the input.
 */
#include <stdio.h>
#include <string.h>

#include "tests/mocks/opencl.h"

extern char **mock_identities;

int main(int count, char **arguments)
{
    mock_identities = arguments + 1;
    for (char **identity = mock_identities; *identity; identity++) {
        if (strcmp(*identity, "later") == 0)
            (void)getchar();
        else
            clCreateCommandQueue(NULL, (cl_device_id)*identity, 0, NULL);
    }
    while (getchar() != EOF)
        continue;
    printf("done\n");
    return 7;
}
