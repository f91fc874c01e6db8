// The first instruction of `load` faults, and so does so in a stub. The handler throws, or else aborts.
#include <csignal>
#include <cstdio>
#include <cstdlib>

// NOLINTNEXTLINE(clang-analyzer-core.NullDereference)
__attribute__((noinline)) long load(const long *pointer) { return *pointer + 1; }

static void throw_it(int /*number*/) { throw 7; }

int main(int count, char ** /*words*/) {
    struct sigaction action = {};
    action.sa_handler = throw_it;
    action.sa_flags = SA_NODEFER;
    if (count == 1)
        sigaction(SIGSEGV, &action, nullptr);
    long caught = 0;
    for (int i = 0; i < 3; i++) {
        try {
            const long *volatile nowhere = nullptr;
            caught += load(nowhere);
        } catch (int number) {
            caught += number;
        }
    }
    std::printf("%ld\n", caught);
    return 0;
}
