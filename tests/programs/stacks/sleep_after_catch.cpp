/* Sleeps before a throw and after its catch. It is also built as a plugin. */
#include <exception>
#include <unistd.h>

static volatile long sink;

extern "C" {
__attribute__((noinline)) void leaver() {
    usleep(20000);
    throw 1;
}

__attribute__((noinline)) void lander() {
    try {
        leaver();
    } catch (int) {
        sink = std::current_exception() ? 1 : 0;
    }
    usleep(100000);
}
}

/* Fails if the catch began in another C++ runtime than the one that it ended in. */
int main() {
    lander();
    return sink != 1 || std::current_exception();
}
