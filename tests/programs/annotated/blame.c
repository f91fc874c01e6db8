/* In each scene a wait is guilty()'s doing, although another function is the last to let go. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

static pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER, nested = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t news = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t scene;
static atomic_int has_news, has_second_reader;
static volatile int sink;

KEEP void guilty(void) { sink = usleep(300000); }
KEEP void innocent(int us) { sink = usleep(us); }

KEEP void want_nested(void) { sink = pthread_mutex_lock(&nested); }
KEEP void want_to_write(void) { sink = pthread_rwlock_wrlock(&shared); }

KEEP void await_news(void) {
    pthread_mutex_lock(&plain);
    pthread_barrier_wait(&scene);
    while (!has_news)
        pthread_cond_wait(&news, &plain);
}

void *second_reader(void *unused) {
    innocent(280000);
    pthread_rwlock_rdlock(&shared);
    has_second_reader = 1;
    innocent(40000);
    pthread_rwlock_unlock(&shared);
    return unused;
}

void *hold(void *unused) {
    pthread_mutex_lock(&nested);
    pthread_barrier_wait(&scene);
    guilty();
    for (int i = 0; i < 9; i++) {
        pthread_mutex_lock(&nested);
        innocent(2000);
        pthread_mutex_unlock(&nested);
    }
    pthread_mutex_unlock(&nested);

    pthread_t reader;
    pthread_rwlock_rdlock(&shared);
    pthread_barrier_wait(&scene);
    pthread_create(&reader, NULL, second_reader, NULL);
    guilty();
    while (!has_second_reader) {
    }
    pthread_rwlock_unlock(&shared);

    pthread_barrier_wait(&scene);
    pthread_mutex_lock(&plain);
    has_news = 1;
    pthread_cond_signal(&news);
    guilty();
    pthread_mutex_unlock(&plain);
    return unused;
}

int main(void) {
    pthread_t holder;
    pthread_barrier_init(&scene, NULL, 2);
    pthread_create(&holder, NULL, hold, NULL);
    pthread_barrier_wait(&scene);
    want_nested();
    pthread_barrier_wait(&scene);
    want_to_write();
    await_news();
    return pthread_join(holder, NULL);
}
