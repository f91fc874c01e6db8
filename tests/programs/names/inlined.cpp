// Functions to which g++ gives no mangled name in its debug information.
#define INLINE __attribute__((always_inline))
#define SPIN()                          \
    for (long i = 0; i < 40000000; i++) \
    __asm__ volatile("add $0, %0" : "+r"(i))

namespace {
struct Reader {
    INLINE void run() { SPIN(); }
};

struct Writer {
    INLINE void run(const char *, unsigned long) const { SPIN(); }
    INLINE void run(Reader &) { SPIN(); }
};

// It is both inlined and called. The demangler spells its name in a way of its own.
template <class T> INLINE inline void both(T) { SPIN(); }
} // namespace

int main() {
    Reader reader;
    reader.run();
    Writer().run("", 0);
    Writer().run(reader);
    []() INLINE { SPIN(); }();
    [](int) INLINE { SPIN(); }(1);
    both(1L);
    void (*volatile call)(long) = both;
    call(2);
}
