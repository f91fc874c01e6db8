// C++'s ways to pass arguments. tests/e2e/capture.c says what each function must show.
#define KEEP __attribute__((noinline))
#define USE(value) __asm__ volatile("" : : "g"(value) : "memory")

enum class Colour : unsigned char { red, blue = 200 };
struct Empty {};
struct Named {
    const char *name = "base";
};
struct Sized {
    int size = 16;
};
struct View {
    const char *text;
    long length;
};

struct Owner {
    long handle;
    ~Owner() { USE(handle); }
};

struct Table : Named, Sized {
    static int tables;
    int rows = 3;
    virtual int find(const int &key, Colour colour, Sized &other);
};

struct Shared : virtual Sized {
    explicit Shared(int seed);
};

KEEP int Table::find(const int &key, Colour colour, Sized &other) {
    USE(this);
    USE(&key);
    USE(colour);
    USE(&other);
    return key + rows;
}

KEEP Shared::Shared(int seed) { USE(seed); }

// NOLINTNEXTLINE(performance-unnecessary-value-param)
KEEP Owner owners(Empty, Owner owner, View view, int last) {
    USE(owner.handle);
    USE(view.text);
    USE(view.length);
    return Owner{last + 1};
}

template <class... Rest> KEEP void pack(int first, Rest... rest) {
    USE(first);
    USE((rest + ...));
}

int main() {
    Table table;
    Sized other{32};
    table.find(7, Colour::blue, other);
    Shared shared(12);
    owners(Empty{}, Owner{5}, View{"view", 4}, 8);
    pack(1, 2L, 3);
}
