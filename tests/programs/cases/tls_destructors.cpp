// flags: -pthread
// exit: 0
// calls: worker 10
// calls: drop_object 10
// calls: drop_key 40
// calls: leaf 60
// edge: worker leaf 10
// edge: drop_object leaf 10
// edge: drop_key leaf 40
/* Calls from thread_local and pthread-key destructors. The key re-arms itself for
 * all four rounds, so it outlasts any key destructor that a tracer registers. */
#include <pthread.h>

static pthread_key_t key;
static volatile long objects, keys, leaves;

extern "C" __attribute__((noinline)) void leaf() { leaves = leaves + 1; }

extern "C" __attribute__((noinline)) void drop_object() {
    objects = objects + 1;
    leaf();
}

extern "C" __attribute__((noinline)) void drop_key(void *value) {
    long rounds_left = reinterpret_cast<long>(value) - 1;

    keys = keys + 1;
    leaf();
    pthread_setspecific(key, reinterpret_cast<void *>(rounds_left));
}

struct Local {
    volatile int used;
    ~Local() { drop_object(); }
};

extern "C" __attribute__((noinline)) void *worker(void *arg) {
    thread_local Local local;

    local.used = 1;
    pthread_setspecific(key, reinterpret_cast<void *>(4L));
    leaf();
    return arg;
}

int main() {
    pthread_key_create(&key, drop_key);
    for (int i = 0; i < 10; i++) {
        pthread_t thread;

        if (pthread_create(&thread, nullptr, worker, nullptr) != 0)
            return 2;
        pthread_join(thread, nullptr);
    }
    return !(objects == 10 && keys == 40 && leaves == 60);
}
