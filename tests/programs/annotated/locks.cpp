// Each kind of lock is held once, for long, while another thread wants it.
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <pthread.h>
#include <thread>
#include <unistd.h>

#define KEEP extern "C" __attribute__((noinline))

namespace store {
pthread_rwlock_t index_lock = PTHREAD_RWLOCK_INITIALIZER;
}
static std::atomic<int> stage;
static std::condition_variable ready;
static volatile int sink;

static void await_stage(int wanted) {
    while (stage < wanted)
        usleep(100);
}

/* Returns once the other thread is about to wait. */
static void let_other_in() { await_stage(++stage + 1); }

static void take_turn(int turn) {
    await_stage(2 * turn - 1);
    stage++;
}

KEEP void doze() { sink = usleep(200000); }

KEEP void step() { sink = 0; }

// In steps, or one page fault that sleeps would make all its waiting for a core look like sleep.
KEEP void grind() {
    for (int i = 0; i < 20; i++) {
        timespec start, now;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
        do
            clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
        while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < 5000000);
        step();
    }
}

KEEP pthread_mutex_t *make_lock() {
    auto *lock = new pthread_mutex_t;
    sink = pthread_mutex_init(lock, nullptr);
    return lock;
}

KEEP void hold_all(std::mutex &mutex, pthread_mutex_t *made, bool &is_ready) {
    pthread_mutex_lock(made);
    let_other_in();
    grind();
    pthread_mutex_unlock(made);
    {
        std::lock_guard<std::mutex> guard(mutex);
        let_other_in();
        usleep(200000);
    }
    pthread_rwlock_rdlock(&store::index_lock);
    let_other_in();
    doze();
    pthread_rwlock_unlock(&store::index_lock);
    let_other_in();
    doze();
    std::lock_guard<std::mutex> guard(mutex);
    is_ready = true;
    ready.notify_one();
}

KEEP void want_made(pthread_mutex_t *made) {
    pthread_mutex_lock(made);
    sink = pthread_mutex_unlock(made);
}

KEEP void want_standard(std::mutex &mutex) { std::lock_guard<std::mutex> guard(mutex); }

KEEP void want_to_write() {
    pthread_rwlock_wrlock(&store::index_lock);
    sink = pthread_rwlock_unlock(&store::index_lock);
}

KEEP void want_news(std::mutex &mutex, const bool &is_ready) {
    std::unique_lock<std::mutex> guard(mutex);
    take_turn(4);
    ready.wait_for(guard, std::chrono::seconds(100), [&] { return is_ready; });
}

int main() {
    auto mutex = std::make_unique<std::mutex>();
    std::unique_ptr<pthread_mutex_t> made(make_lock());
    bool is_ready = false;
    std::thread holder([&] { hold_all(*mutex, made.get(), is_ready); });
    take_turn(1);
    want_made(made.get());
    take_turn(2);
    want_standard(*mutex);
    take_turn(3);
    want_to_write();
    want_news(*mutex, is_ready);
    holder.join();
}
