/* Spends its time in early() until the file `later` exists, and then in late(). Ends with status 7 once the file that
 * its argument names exists, or its folder has gone. Each round calls leaf() once from left() and 3 times from right().
 */
#include <unistd.h>

#define KEEP __attribute__((noinline))

static volatile long sink;

KEEP void leaf(void) { sink++; }
KEEP void left(void) { leaf(); }
KEEP void right(void) {
    for (int i = 0; i < 3; i++)
        leaf();
}
KEEP void early(void) { usleep(10000); }
KEEP void late(void) { usleep(10001); }

int main(int argc, char **argv) {
    do {
        left();
        right();
        if (access("later", F_OK) == 0)
            late();
        else
            early();
    } while (argc > 1 && access(argv[1], F_OK) != 0 && access(argv[0], F_OK) == 0);
    return 7;
}
