/* Prints the nanoseconds that the seven events of a checkpoint take, in sweeps of 1,000 checkpoints at 100 sites. */
#include <stdint.h>
#include <stdio.h>
#include <time.h>

enum { SWEEPS = 1000, CHECKPOINTS = 1000, SITES = 100 };

typedef void Step(const char *, const char *, unsigned);
Step adProfileAdj_SNPWrite, adProfileAdj_beginAdvance, adProfileAdj_endAdvance, adProfileAdj_SNPRead,
    adProfileAdj_beginReverse, adProfileAdj_endReverse;
void adProfileAdj_turn(const char *, const char *);

static uint64_t bytes;
uint64_t adStack_getCurrentStackSize(void) { return bytes; }

static void fire(Step *step, int checkpoint, int pushed) {
    step("flux", "solver.f90", 1 + checkpoint % SITES);
    bytes += pushed;
}

int main(void) {
    clock_t start = clock();
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (int i = 0; i < CHECKPOINTS; i++) {
            fire(adProfileAdj_SNPWrite, i, 8);
            fire(adProfileAdj_beginAdvance, i, 0);
            fire(adProfileAdj_endAdvance, i, 0);
        }
        adProfileAdj_turn("solve", "solver.f90");
        for (int i = CHECKPOINTS - 1; i >= 0; i--) {
            fire(adProfileAdj_SNPRead, i, -8);
            fire(adProfileAdj_beginReverse, i, 80);
            adProfileAdj_turn("flux", "solver.f90");
            bytes -= 80;
            fire(adProfileAdj_endReverse, i, 0);
        }
    }
    printf("%f\n", 1e9 * (double)(clock() - start) / CLOCKS_PER_SEC / SWEEPS / CHECKPOINTS);
}
