/* Does as it is told through the pipe "orders", and answers each line with one through the pipe "answers". */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

static volatile long total;
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static FILE *orders;

KEPT void work(void) { total = total * 3 + 1; }

KEPT void serve(int times) {
    while (times--)
        work();
    total++;
}

KEPT int doze(int ms) {
    int result = nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000L}, NULL);
    total++;
    return result;
}

static void answer(long number) {
    FILE *answers = fopen("answers", "w");
    fprintf(answers, "%ld\n", number);
    fclose(answers);
}

/* Stays open until the next order. */
KEPT void linger(void) {
    answer(0);
    ungetc(getc(orders), orders);
    total++;
}

KEPT void *queue_up(void *unused) {
    pthread_mutex_lock(&table_lock);
    pthread_mutex_unlock(&table_lock);
    return unused;
}

KEPT void contend(int ms) {
    pthread_t thread;
    pthread_mutex_lock(&table_lock);
    pthread_create(&thread, NULL, queue_up, NULL);
    while (*(volatile int *)&table_lock.__data.__lock != 2)
        usleep(1000);
    doze(ms);
    pthread_mutex_unlock(&table_lock);
    pthread_join(thread, NULL);
}

static long obey(const char *order, int number) {
    pid_t child;
    if (strcmp(order, "serve") == 0) {
        serve(number);
    } else if (strcmp(order, "doze") == 0) {
        return doze(number);
    } else if (strcmp(order, "contend") == 0) {
        contend(number);
    } else if (strcmp(order, "fork") == 0 || strcmp(order, "spawn") == 0) {
        int done[2];
        if (pipe(done) != 0 || (child = fork()) == 0) {
            serve(number);
            close(done[1]);
            _exit(*order == 'f' ? pause() : 0);
        }
        close(done[1]);
        return read(done[0], &number, 1) == 0 && *order == 's' ? waitpid(child, NULL, 0) : child;
    }
    return 0;
}

int main(void) {
    char order[16];
    int number;
    mkfifo("answers", 0666);
    mkfifo("orders", 0666);
    orders = fopen("orders", "r+");
    close(creat("ready", 0600));
    while (fscanf(orders, "%15s %d", order, &number) == 2 && getc(orders) && strcmp(order, "end") != 0)
        if (strcmp(order, "linger") == 0)
            linger();
        else
            answer(obey(order, number));
    return 0;
}
