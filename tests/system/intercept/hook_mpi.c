/* Two ranks that reduce and exchange. MPI_Sendrecv() has half its arguments on the stack. */
/* lint: -I/usr/lib/x86_64-linux-gnu/openmpi/include */
#include <mpi.h>
#include <stdio.h>

int main(int count, char **arguments)
{
    int rank = 0;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double start = MPI_Wtime();
    double total = 0;
    for (int i = 0; i < 20; i++) {
        double own = rank + 0.25;
        double sum = 0;
        MPI_Allreduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        total += sum;
    }
    int received = -1;
    MPI_Sendrecv(&rank, 1, MPI_INT, 1 - rank, 7, &received, 1, MPI_INT, 1 - rank, 7, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0 && MPI_Wtime() >= start)
        printf("sum %g, received %d\n", total, received);
    return MPI_Finalize();
}
