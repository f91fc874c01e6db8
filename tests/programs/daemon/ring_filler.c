/* Finishes 16 calls of each of 8,192 functions. The first 16 of a function are always offered to the ring, so that
 * makes two rings' worth of events. With an argument it then stops itself, and ends once it is continued. */
#include <signal.h>
#include <stddef.h>

void __cyg_profile_func_enter(void *function, void *site);
void __cyg_profile_func_exit(void *function, void *site);

enum { FUNCTIONS = 8192, CALLS = 16 };

static const char functions[FUNCTIONS] = {1};

__attribute__((no_instrument_function, noinline)) static void call(const char *function) {
    __cyg_profile_func_enter((void *)function, __builtin_return_address(0));
    __cyg_profile_func_exit((void *)function, __builtin_return_address(0));
    __asm__ volatile("");
}

__attribute__((no_instrument_function)) int main(int argc, char **argv) {
    (void)argv;
    for (size_t i = 0; i < FUNCTIONS * CALLS; i++)
        call(&functions[i / CALLS]);
    return argc > 1 ? raise(SIGSTOP) : 0;
}
