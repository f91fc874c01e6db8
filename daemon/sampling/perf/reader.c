#include "daemon/sampling/perf/reader.h"

#include "schema/arch/ticks.h"

#include <sys/eventfd.h>
#include <unistd.h>

enum {
    PASS_MS = 10,
    IDLE_PASS_MS = 50,
    UNHURRIED_PASS_MS = 1000,
    IDLE_AFTER_NS = 1000000000,
    LINGER_NS = 2000000000, /* after the last subscriber, so that a row of short programs shares the buffers */
};

static struct {
    GMutex lock;
    Buffers *buffers; /* NULL while there is no thread */
    int wake_fd;
    GQueue subscribers;
    uint64_t last_left_ns;
} reader;

GMutexLocker *reader_lock(void) { return g_mutex_locker_new(&reader.lock); }

static void tell_of_loss(const Subscriber *told) {
    for (GList *link = reader.subscribers.head; link; link = link->next)
        if (link->data != told)
            ((Subscriber *)link->data)->handle(link->data, &(Record){.type = PERF_RECORD_LOST});
}

static void hand_out(const Record *record, void *owner) {
    Subscriber *subscriber = owner;
    if (subscriber) {
        subscriber->last_record_ns = record->time_ns;
        subscriber->handle(subscriber, record);
    }
    if (record->type == PERF_RECORD_LOST)
        tell_of_loss(subscriber);
}

uint64_t reader_catch_up(void) {
    uint64_t until_ns = wire_clock_ns(CLOCK_MONOTONIC) - READER_IN_FLIGHT_NS;
    buffers_read(reader.buffers, until_ns, hand_out);
    return until_ns;
}

/* Returns how long to wait for the next. */
static int pass(void) {
    eventfd_read(reader.wake_fd, &(eventfd_t){0});
    uint64_t until_ns = reader_catch_up();
    if (buffers_resize(reader.buffers, until_ns))
        tell_of_loss(NULL);
    int wait_ms = UNHURRIED_PASS_MS;
    for (GList *link = reader.subscribers.head; link; link = link->next) {
        Subscriber *subscriber = link->data;
        if (!subscriber->after_pass)
            continue;
        wait_ms = MIN(wait_ms, IDLE_PASS_MS);
        if (subscriber->last_record_ns + IDLE_AFTER_NS < until_ns)
            continue;
        subscriber->after_pass(subscriber, until_ns);
        wait_ms = PASS_MS;
    }
    return wait_ms;
}

static void *keep_reading(void *buffers) {
    for (int wait_ms = PASS_MS;;) {
        buffers_wait(buffers, reader.wake_fd, wait_ms);
        G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = reader_lock();
        wait_ms = pass();
        if (!reader.subscribers.length && wire_clock_ns(CLOCK_MONOTONIC) > reader.last_left_ns + LINGER_NS) {
            g_clear_pointer(&reader.buffers, buffers_free);
            close(reader.wake_fd);
            return NULL;
        }
    }
}

Buffers *reader_subscribe(Subscriber *subscriber, GError **error) {
    if (!reader.buffers) {
        if (!(reader.buffers = buffers_new(error)))
            return NULL;
        reader.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
        g_thread_unref(g_thread_new("perf", keep_reading, reader.buffers));
    }
    subscriber->last_record_ns = wire_clock_ns(CLOCK_MONOTONIC);
    g_queue_push_tail(&reader.subscribers, subscriber);
    eventfd_write(reader.wake_fd, 1);
    return reader.buffers;
}

void reader_unsubscribe(Subscriber *subscriber) {
    g_queue_remove(&reader.subscribers, subscriber);
    reader.last_left_ns = wire_clock_ns(CLOCK_MONOTONIC);
}
