/* A line that ends in a number is entered so often. A mark in brackets names a line for the tests. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int sink;
static jmp_buf escape;

void never(void) { // 0
    sink++;        // 0
}

void repeat(int times) {            // 3
    for (int i = 0; i < times; i++) // [plain] 17
        sink++;                     // 14
}

void search(int wanted) { // 4
    int i = 0;
    while (i < 6 && sink >= 0) { // [search] 14
        if (i == wanted)         // [found] 13
            break;               // 3
        i++;                     // 10
    }
}

void at_least_once(int times) {
    do {
        sink++;            // 6
    } while (--times > 0); // [again] 6
}

void branch_out(int depth) {
    for (int i = 0; i < depth; i++) // [recursive] 31
        branch_out(depth - 1);      // 15
}

void judge(int number) {
    if (number > 2 && number < 9) // [both] 10
        sink++;                   // 6
    else
        sink--;           // 4
    switch (number % 6) { // [switch] 10
    case 0:
        sink += 1; // 2
        break;
    case 1:
        sink += 2; // 2
        break;
    case 2:
        sink += 3; // 2
        break;
    case 4:
        sink += 4; // 1
        break;
    case 7:
        sink += 5; // 0
        break;
    default:
        sink += 6; // 3
    }
}

void interpret(const char *code) {
    static const void *const labels[] = {&&add, &&unused, &&stop};
    while (*code) {
        goto *labels[*code++ - '0'];
    add:
        sink += 1; // [add] 3
        continue;
    unused:
        sink += 2; // [unused] 0
        continue;
    stop:
        sink += 3; // [stop] 1
    }
}

void varying(int size) {
    volatile char bytes[size];
    bytes[0] = 0;
    if (size > 20) // [varying] 4
        sink++;    // 3
}

void maybe_jump(int round) {
    if (round == 1)
        longjmp(escape, 1); // 1
}

void through(int round) {
    maybe_jump(round); // [jumping] 3
    sink++;            // 2
}

void *spin(void *unused) {
    for (int i = 0; i < 100000; i++) // [spin] 300003
        sink++;                      // 300000
    return unused;
}

void die(void) {
    spin(NULL);
    raise(SIGKILL); // [dying] 1
    never();        // 0
}

int main(void) {
    repeat(0), repeat(4), repeat(10);
    search(0), search(1), search(3), search(9);
    at_least_once(1), at_least_once(5);
    branch_out(3);
    for (int i = 0; i < 10; i++)
        judge(i);
    interpret("0002");
    for (int i = 1; i < 5; i++)
        varying(16 * i);
    for (volatile int round = 0; round < 3; round++)
        if (!setjmp(escape))
            through(round);
    pthread_t thread;
    pthread_create(&thread, NULL, spin, NULL);
    spin(NULL);
    pthread_join(thread, NULL);
    int child = fork(); // [fork] 1
    if (child == 0)     // 2
        die();          // 1
    wait(NULL);         // 1
    exit(0);            // 1
}
