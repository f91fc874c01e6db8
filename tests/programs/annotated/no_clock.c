/* Dies if anything reads the TSC while it makes its calls. */
#include <sys/prctl.h>
#include <sys/syscall.h>

static volatile int sink;

__attribute__((noinline)) void leaf(void) { sink++; }

__attribute__((noinline)) void work(void) {
    for (int i = 0; i < 200000; i++)
        leaf();
}

/* Not through libc, where the shim would notice and stop reading the clock. */
__attribute__((no_instrument_function)) static long set_tsc(long mode) {
    long result = SYS_prctl;
    __asm__ volatile("syscall" : "+a"(result) : "D"((long)PR_SET_TSC), "S"(mode) : "rcx", "r11", "memory");
    return result;
}

int main(void) {
    set_tsc(PR_TSC_SIGSEGV);
    work();
    return (int)set_tsc(PR_TSC_ENABLE);
}
