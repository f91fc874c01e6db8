/* Fires an event for each letter of its argument, for a piece of code that has no callee. + and - change the stack by
 * 100 bytes, and . sleeps for 20 ms. F goes on in a forked child; ( pauses and ) resumes. > and < change the stack by
 * 1 GiB, for which it takes memory until U. M takes 5 GiB for something else. It tells its size in 32 bits, as
 * Tapenade's does, until W. */
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

typedef void Step(const char *, const char *, unsigned);
Step adProfileAdj_SNPWrite, adProfileAdj_beginAdvance, adProfileAdj_endAdvance, adProfileAdj_SNPRead,
    adProfileAdj_beginReverse, adProfileAdj_endReverse;
void adProfileAdj_turn(const char *, const char *);
void adProfileAdj_startRepeat(void), adProfileAdj_resetRepeat(void), adProfileAdj_endRepeat(void);
void profshim_pause(void), profshim_resume(void);

#ifdef PROMISED
const int profshim_stack_size_has_64_bits = 1;
#endif

static uint64_t bytes;
static int is_wide, is_unbacked, block_count;
static void *blocks[16];
uint64_t adStack_getCurrentStackSize(void) { return is_wide ? bytes : (uint32_t)bytes; }

static void *take(size_t gib) {
    return mmap(NULL, gib << 30, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

int main(int argc, char **argv) {
    Step *const steps[] = {adProfileAdj_SNPWrite, adProfileAdj_beginAdvance, adProfileAdj_endAdvance,
                           adProfileAdj_SNPRead,  adProfileAdj_beginReverse, adProfileAdj_endReverse};
    for (const char *letter = argv[argc - 1]; *letter; letter++) {
        if (*letter >= '1' && *letter <= '6')
            steps[*letter - '1'](NULL, "loop.c", 9);
        else if (*letter == 'T')
            adProfileAdj_turn("loop", "loop.c");
        else if (*letter == '[')
            adProfileAdj_startRepeat();
        else if (*letter == '|')
            adProfileAdj_resetRepeat();
        else if (*letter == ']')
            adProfileAdj_endRepeat();
        else if (*letter == '(')
            profshim_pause();
        else if (*letter == ')')
            profshim_resume();
        else if (*letter == '.')
            usleep(20000);
        else if (*letter == 'M')
            take(5);
        else if (*letter == '>' && !is_unbacked)
            blocks[block_count++] = take(1);
        else if (*letter == '<' && !is_unbacked)
            munmap(blocks[--block_count], 1 << 30);
        else if (*letter == 'F' && fork())
            exit(wait(NULL) < 0);
        is_wide |= *letter == 'W';
        is_unbacked |= *letter == 'U';
        bytes +=
            100 * ((*letter == '+') - (*letter == '-')) + (INT64_C(1) << 30) * ((*letter == '>') - (*letter == '<'));
    }
}
