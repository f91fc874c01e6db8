/* One request in fifty sleeps, in a function that the handler ends by jumping to. */
#include <unistd.h>

static volatile long sink;

__attribute__((noinline)) void store(int request) {
    if (request % 50 == 49)
        usleep(30000);
    sink++;
}

__attribute__((noinline)) void handle(int request) {
    sink += request;
    store(request);
}

int main(void) {
    for (int i = 0; i < 200; i++)
        handle(i);
    return 0;
}
