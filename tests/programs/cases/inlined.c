// exit: 0
// calls: host 100
// calls: folded_outer 100
// calls: folded_inner 200
// calls: leaf 300
// edge: main host 100
// edge: host folded_outer 100
// edge: folded_outer folded_inner 200
// edge: folded_inner leaf 200
// edge: host leaf 100
/* Inlined functions still fire the hooks, from their host's frame: an entry at
 * an unchanged stack pointer does not prove that the previous frame is dead. */
static volatile long hosts, outers, inners, leaves;

__attribute__((noinline)) static void leaf(void) { leaves++; }

static inline void folded_inner(void) {
    inners++;
    leaf();
}

static inline void folded_outer(void) {
    outers++;
    folded_inner();
    folded_inner();
}

__attribute__((noinline)) static void host(void) {
    hosts++;
    folded_outer();
    leaf();
}

int main(void) {
    for (int i = 0; i < 100; i++)
        host();
    return !(hosts == 100 && outers == 100 && inners == 200 && leaves == 300);
}
