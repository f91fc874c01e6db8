/* A function whose stack gcc realigns, which is rarely called by one that is hot enough to be only counted. */
static volatile long work;

__attribute__((noinline)) void leaf(volatile char *m) { *m = 1; }

__attribute__((noinline)) void aligned_array(int size) {
    _Alignas(128) char fixed[128];
    char memory[size];
    leaf(size % 2 ? fixed : memory);
    work++;
}

__attribute__((noinline)) void driver(int i) {
    if (i % 100 == 0)
        aligned_array(1 + i % 900);
    work++;
}

int main(void) {
    for (int i = 0; i < 1000000; i++)
        driver(i);
    return 0;
}
