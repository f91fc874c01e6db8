/* Switches, indirect calls, divisions and comparisons whose values are known, over threads and a fork. */
#include <profshim.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long sink;

int twice(int number) { return 2 * number; }
int square(int number) { return number * number; }

void choose(int number) {
    switch (number) {
    case -1:
        sink += 1;
        break;
    case 0:
        sink += 2;
        break;
    case 5:
        sink += 3;
        break;
    case 9:
        sink += 4;
        break;
    default:
        sink += 5;
    }
}

void dispatch(int (*function)(int)) { sink += function(3); }
void divide(long by) { sink += 1000 / by; }

void compare(int number, double real) {
    if (number < 3)
        sink++;
    if (real > 0.75)
        sink++;
}

void *work(void *unused) {
    static const int chosen[] = {-1, 0, 0, 5, 5, 5, 7, 100, 100, 100};
    for (int i = 0; i < 10000; i++) {
        choose(chosen[i % 10]);
        dispatch(i % 10 < 6 ? twice : i % 10 < 9 ? square : abs);
        divide(i % 4 ? 7 : 100 + i);
        compare(i % 5 - 1, i % 4 ? 0.5 : 2);
        profshim_value("scale", i % 10 < 5 ? 0 : i % 10 < 8 ? 1 : 2.5);
    }
    profshim_value_integer("huge", 9007199254740993);
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    work(NULL);
    pthread_join(thread, NULL);
    if (fork() == 0) {
        work(NULL);
        raise(SIGKILL);
    }
    return wait(NULL) < 0;
}
