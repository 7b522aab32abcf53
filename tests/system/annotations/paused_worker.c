/*
 * Only the parent starts recording, after it has forked a worker. The worker launches unless the
 * argument is "idle", and with "started" it makes a start of its own.
 */
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "preload/acceltap.h"
#include "tests/mocks/opencl.h"

static void launch(void)
{
    clEnqueueNDRangeKernel(NULL, NULL, 1, NULL, &(size_t){64}, NULL, 0, NULL, NULL);
}

int main(int count, char **arguments)
{
    /* The worker then inherits a function that needs no more preparing. */
    launch();
    if (!fork()) {
        if (strcmp(arguments[1], "started") == 0)
            acceltap_start();
        for (int i = 0; i < 5 && strcmp(arguments[1], "idle") != 0; i++)
            launch();
        clCreateKernel(NULL, "unused", NULL);
        return clFinish(NULL);
    }
    acceltap_start();
    wait(NULL);
    return clFinish(NULL);
}
