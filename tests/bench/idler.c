/* Makes one function hot enough to be sampled, and then waits for a signal. */
#include <unistd.h>

static volatile int sink;

__attribute__((noinline)) static void work(void) { sink++; }

int main(void) {
    for (int i = 0; i < 1000000; i++)
        work();
    pause();
    return 0;
}
