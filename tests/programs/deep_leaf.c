/* Calls leaf() very often from the bottom of a deep recursion. */
#define KEPT __attribute__((noinline))

static volatile long total;

KEPT void leaf(void) { total++; }

KEPT void descend(int depth) {
    if (depth)
        descend(depth - 1);
    for (int i = 0; !depth && i < 10000000; i++)
        leaf();
    total++;
}

int main(void) {
    descend(3000);
    return 0;
}
