/* Rank N makes 10 * (N + 1) calls. It declares what it needs of MPI, so that it can be checked without that. */
#include <stddef.h>
#include <stdlib.h>

int MPI_Init(int *argc, char ***argv);
int MPI_Finalize(void);

static volatile long sink;

__attribute__((noinline)) void work(void) { sink++; }

int main(void) {
    MPI_Init(NULL, NULL);
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    for (long i = 10 * (strtol(rank ? rank : "0", NULL, 10) + 1); i > 0; i--)
        work();
    return MPI_Finalize();
}
