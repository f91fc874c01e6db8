/* Calls that are slow for one known reason each. The first argument names the scene. Build with -pthread. */
#include <profshim.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

/* By the thread's own clock, so that a busy machine does not change the work. */
PROFSHIM_SKIP static long cpu_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

PROFSHIM_SKIP static void burn(long us) {
    for (long end = cpu_us() + us; cpu_us() < end;)
        for (volatile int spin = 0; spin < 500; spin++)
            continue;
}

static int is_rare(int i) { return i % 50 == 27; }

/* Two ordinary calls are somewhat slow too, as when a hypervisor takes the core. */
static long ordinary_us(int i) { return i % 100 == 63 ? 4000 : 50; }

KEEP void decode(void) { burn(50); }
KEEP void compress(int i) { burn(is_rare(i) ? 20000 : 50); }
KEEP void encode(int i) { compress(i); }
KEEP void outlier(int i) {
    decode();
    encode(i);
}

KEEP void fetch_row(void) { burn(20); }
KEEP void many(int i) {
    decode();
    for (int row = 0; row < (is_rare(i) ? 500 : 5); row++)
        fetch_row();
}

KEEP void first(int i) { burn(is_rare(i) ? 8000 : 30); }
KEEP void second(int i) { burn(is_rare(i) ? 7000 : 30); }
KEEP void third(int i) { burn(is_rare(i) ? 6000 : 30); }
KEEP void spread(int i) {
    first(i);
    second(i);
    third(i);
}

KEEP void tiny(int blocks) {
    if (blocks)
        usleep(100000);
}
KEEP void blocks_once(int i) {
    for (int j = 0; j < 5000; j++)
        tiny(i == 150 && j == 77);
}

KEEP void dozes(int blocks) {
    if (blocks)
        usleep(700000);
}
KEEP void dozes_once(int i) {
    for (int j = 0; j < 5000; j++)
        dozes(i == 150 && j == 77);
    if (i == 199)
        usleep(300000);
}

KEEP void walk(int depth) {
    burn(10);
    for (int side = 0; depth && side < 2; side++)
        walk(depth - 1);
}
KEEP void recursive(int i) { walk(is_rare(i) ? 9 : 2); }

KEEP void tagged(int i) {
    PROFSHIM_REGION("=query\033[2J");
    profshim_tag("table", is_rare(i) ? "orders\033[31m\nx" : "users");
    profshim_tag_integer("request", i);
    profshim_value("rows", is_rare(i) ? 9000 + i : i % 7);
    burn(is_rare(i) ? 50000 : ordinary_us(i));
}

KEEP void lookup(long us) { burn(us); }
KEEP void from_page(int i) { lookup(ordinary_us(i)); }
KEEP void from_export(int i) { lookup(50000 + i); }
KEEP void one_caller(int i) { (is_rare(i) ? from_export : from_page)(i); }

static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static atomic_int is_rebuilding;
KEEP void rebuild_index(void) { burn(30000); }
KEEP void *writer(void *unused) {
    pthread_rwlock_wrlock(&table_lock);
    is_rebuilding = 1;
    rebuild_index();
    pthread_rwlock_unlock(&table_lock);
    return unused;
}
KEEP void read_table(int i) {
    pthread_rwlock_rdlock(&table_lock);
    decode();
    burn(i == 100 ? 2000 : 0); /* a lesser cause */
    pthread_rwlock_unlock(&table_lock);
}
KEEP void readers(int i) {
    pthread_t thread;
    is_rebuilding = 0;
    int has_writer = is_rare(i) && pthread_create(&thread, NULL, writer, NULL) == 0;
    while (has_writer && !is_rebuilding)
        continue;
    read_table(i);
    if (has_writer)
        pthread_join(thread, NULL);
}

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_item = PTHREAD_COND_INITIALIZER;
static int items;
KEEP void download(int i) { usleep(is_rare(i) ? 60000 : 200); }
KEEP void *producer(void *unused) {
    for (int i = 0; i < 200; i++) {
        download(i);
        pthread_mutex_lock(&queue_lock);
        items++;
        pthread_cond_signal(&has_item);
        pthread_mutex_unlock(&queue_lock);
    }
    return unused;
}
KEEP void consume(int i) {
    pthread_t thread;
    if (i == 0 && pthread_create(&thread, NULL, producer, NULL) == 0)
        pthread_detach(thread);
    pthread_mutex_lock(&queue_lock);
    while (!items)
        pthread_cond_wait(&has_item, &queue_lock);
    items--;
    pthread_mutex_unlock(&queue_lock);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*play)(int);
    } scenes[] = {{"outlier", outlier},         {"many", many},           {"spread", spread},
                  {"blocks_once", blocks_once}, {"recursive", recursive}, {"tagged", tagged},
                  {"one_caller", one_caller},   {"readers", readers},     {"consume", consume},
                  {"dozes_once", dozes_once}};
    for (size_t scene = 0; argc > 1 && scene < sizeof scenes / sizeof *scenes; scene++)
        for (int i = 0; i < 200 && strcmp(argv[1], scenes[scene].name) == 0; i++)
            scenes[scene].play(i);
    return 0;
}
