/* Rank N calls solve 10 * (N + 1) times, and rank 0 alone reports. It declares what it needs of MPI. */
#include "../cases/case.h"

#include <stdlib.h>

int MPI_Init(int *argc, char ***argv);
int MPI_Finalize(void);

static volatile long sink;

OUTLINED void solve(void) { sink++; }

OUTLINED void report(void) { sink--; }

int main(void) {
    MPI_Init(NULL, NULL);
    const char *text = getenv("OMPI_COMM_WORLD_RANK");
    long rank = text ? strtol(text, NULL, 10) : 0;
    for (long i = 0; i < 10 * (rank + 1); i++)
        solve();
    if (rank == 0)
        report();
    return MPI_Finalize();
}
