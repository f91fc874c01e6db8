/* Waits in wait_for_order(), which is inlined, and calls handle() as often as each line of the pipe "orders" says. */
#include <stdio.h>
#include <unistd.h>

__attribute__((noinline)) void handle(void) {
    usleep(1000);
    __asm__ volatile(""); /* so that it is no tail call */
}

static inline __attribute__((always_inline)) int wait_for_order(FILE *orders) {
    int times = 0;
    return fscanf(orders, "%d", &times) == 1 ? times : -1;
}

int main(void) {
    FILE *orders = fopen("orders", "r+");
    for (int times; (times = wait_for_order(orders)) > 0;)
        while (times--)
            handle();
    return 0;
}
