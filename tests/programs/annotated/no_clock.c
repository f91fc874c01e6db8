/* Dies if anything reads the TSC while it makes its calls. */
#include <sys/prctl.h>

static volatile int sink;

__attribute__((noinline)) void leaf(void) { sink++; }

__attribute__((noinline)) void work(void) {
    for (int i = 0; i < 200000; i++)
        leaf();
}

int main(void) {
    prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
    work();
    return prctl(PR_SET_TSC, PR_TSC_ENABLE);
}
