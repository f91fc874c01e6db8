// Every form of new and delete, with exceptions that pass through the allocator.
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <new>
#include <vector>

#define KEEP extern "C" __attribute__((noipa))

struct Small {
    char bytes[10];
};
struct alignas(128) Aligned {
    char bytes[1024];
};

static void *volatile kept;
static volatile size_t too_much = SIZE_MAX / 4;

template <typename T> static T *seen(T *block) {
    kept = block;
    return static_cast<T *>(kept);
}

KEEP void by_each_form() {
    delete seen(new Small);
    delete[] seen(new Small[10]);
    delete seen(new (std::nothrow) Small);
    delete[] seen(new (std::nothrow) Small[10]);
    delete seen(new Aligned);
    delete[] seen(new Aligned[10]);
    delete seen(new (std::nothrow) Aligned);
    kept = new Small;
}

KEEP void by_surviving() {
    for (int i = 0; i < 10; i++)
        try {
            kept = new char[too_much];
            assert(false);
        } catch (const std::bad_alloc &) {
            kept = new char[7];
        }
}

KEEP void by_a_container() {
    std::vector<int> numbers(1000); // the container's line
    kept = numbers.data();
}

int main() {
    by_surviving();
    by_each_form();
    by_a_container();
}
