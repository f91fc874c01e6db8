/* Makes hot() and rare() run, and prints whether the code of each has changed meanwhile. */
#include <stdio.h>
#include <string.h>

static volatile long sink;

#define IN_OWN_SECTION(name) __attribute__((noinline, section(#name "_code"))) void name(void)
extern const char __start_hot_code[], __stop_hot_code[], __start_rare_code[], __stop_rare_code[];

IN_OWN_SECTION(hot) { sink++; }
IN_OWN_SECTION(rare) { sink++; }

__attribute__((noinline)) void warmed_up(void) { sink++; }

__attribute__((noinline)) void loop(long calls) {
    while (calls--)
        hot();
    sink++;
}

int main(void) {
    static char hot_before[4096], rare_before[4096];
    size_t hot_size = (size_t)(__stop_hot_code - __start_hot_code);
    size_t rare_size = (size_t)(__stop_rare_code - __start_rare_code);
    memcpy(hot_before, __start_hot_code, hot_size);
    memcpy(rare_before, __start_rare_code, rare_size);
    rare();
    loop(3000000);
    warmed_up();
    loop(1);
    rare();
    printf("%d %d\n", memcmp(hot_before, __start_hot_code, hot_size) != 0,
           memcmp(rare_before, __start_rare_code, rare_size) != 0);
}
