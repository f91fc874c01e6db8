// exit: 0
// calls: branch 2047
// calls: ping 251
// calls: pong 250
// edge: main branch 1
// edge: branch branch 2046
// edge: main ping 1
// edge: ping pong 250
// edge: pong ping 250
/* Direct and mutual recursion: many live frames share one function address. */
static volatile long branches, pings, pongs;

__attribute__((noinline)) static void branch(int height) {
    branches++;
    if (height > 0) {
        branch(height - 1);
        branch(height - 1);
    }
}

static void ping(int left);

__attribute__((noinline)) static void pong(int left) {
    ping(left - 1);
    pongs++;
}

__attribute__((noinline)) static void ping(int left) {
    if (left > 0)
        pong(left - 1);
    pings++;
}

int main(void) {
    branch(10);
    ping(500);
    return !(branches == 2047 && pings == 251 && pongs == 250);
}
