/* Usage: slow|stuck|crash RANK. Each step waits for the mock device, and then for all ranks. */
/* lint: -I/usr/lib/x86_64-linux-gnu/openmpi/include */
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/mocks/opencl.h"

enum { STEPS = 10 };

static void be_slow(const char *function)
{
    usleep(100000);
}

int main(int count, char **arguments)
{
    int rank = 0;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const char *role = count > 2 && strtol(arguments[2], NULL, 10) == rank ? arguments[1] : "";
    struct scene scene = scene_create();
    if (strcmp(role, "slow") == 0)
        mock_on_call(be_slow);
    for (int step = 0; step < STEPS; step++) {
        clFinish(scene.queue);
        while (step == STEPS / 2 && strcmp(role, "stuck") == 0)
            pause();
        if (step == STEPS / 2 && strcmp(role, "crash") == 0)
            (void)raise(SIGKILL);
        MPI_Allreduce(MPI_IN_PLACE, &(int){1}, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
