// exit: 0
// calls: main 1
// calls: outer 10
// calls: middle 100
// calls: leaf 1010
// edge: main outer 10
// edge: outer middle 100
// edge: outer leaf 10
// edge: middle leaf 1000
/* The baseline: ordinary nested calls, with one function reached from two parents. */
static volatile long outers, middles, leaves;

__attribute__((noinline)) static void leaf(void) { leaves++; }

__attribute__((noinline)) static void middle(void) {
    middles++;
    for (int i = 0; i < 10; i++)
        leaf();
}

__attribute__((noinline)) static void outer(void) {
    outers++;
    for (int i = 0; i < 10; i++)
        middle();
    leaf();
}

int main(void) {
    for (int i = 0; i < 10; i++)
        outer();
    return !(outers == 10 && middles == 100 && leaves == 1010);
}
