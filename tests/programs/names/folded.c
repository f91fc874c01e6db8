/* Linked after another file, so that its parts do not come first in a package of split debug information. */
static inline __attribute__((always_inline)) void folded(long rounds) {
    for (long i = 0; i < rounds; i++)
        __asm__ volatile("add $0, %0" : "+r"(i));
}

__attribute__((noinline)) void host(long rounds) {
    folded(rounds);
    __asm__ volatile("");
}

int main(int argc, char **argv) {
    (void)argv;
    host(100000000L * argc);
    return 0;
}
