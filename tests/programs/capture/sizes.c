/* store() is slow when its size is large, whatever its id and its buffer are. */
#include <stdlib.h>
#include <unistd.h>

static volatile long sink;

__attribute__((noinline)) long store(long id, char *buffer, int size, const char *verb) {
    sink = id + *buffer + *verb;
    if (size > 1000)
        usleep(20000);
    return 0;
}

__attribute__((noinline)) long passes_on(long id) { return store(id, "", 16, "GET"); }

int main(void) {
    for (int id = 0; id < 400; id++)
        sink = store(id, calloc(1, 64), id >= 395 ? 4096 : 16, id >= 395 ? "KEYS" : "GET");
    return (int)passes_on(400 + sink);
}
