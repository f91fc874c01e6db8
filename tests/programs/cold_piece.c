/* gcc moves the call of rare() into host.cold, which has no entry hook. host() is called often enough to be counted. */
#define KEPT __attribute__((noinline))

static volatile long total;

KEPT __attribute__((cold)) void rare(void) { total++; }

KEPT void host(int round) {
    if (round % 10000 == 9999)
        rare();
    total++;
}

int main(void) {
    for (int round = 0; round < 1000000; round++)
        host(round);
    return 0;
}
