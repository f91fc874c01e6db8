#include "daemon/connections.h"
#include "daemon/listener.h"
#include "daemon/regions/receiver.h"
#include "schema/common/control.h"
#include "tests/fuzz/made_region.h"
#include "tests/fuzz/trials.h"

#include <sys/socket.h>
#include <unistd.h>

enum { MOST_STEPS = 32, SIZE_CAP = 2000000, PATIENCE_US = 60 * G_USEC_PER_SEC };

static char *folder;
static Listener listener;
static Daemon served;
static Connections *connections;

static void tear_down(void) {
    clients_free(served.clients);
    connections_stop_listening(connections);
    storer_stop(served.storer);
    listener_close(&listener);
    connections_free(connections);
    event_base_free(served.loop);
    remove_flat_folder(folder);
    g_free(folder);
}

static void ignore_log(const char *domain, GLogLevelFlags level, const char *message, void *unused) {
    (void)domain, (void)level, (void)message, (void)unused;
}

static void set_up(void) {
    g_log_set_handler(NULL, G_LOG_LEVEL_WARNING, ignore_log, NULL);
    folder = g_mkdtemp(g_strdup("/tmp/profd-trial-XXXXXX")); /* short, since a socket goes there */
    g_autofree char *socket_path = g_build_filename(folder, "sock", NULL);
    g_autofree char *path = g_build_filename(folder, "profd.db", NULL);
    g_assert_true(listener_open(&listener, socket_path, NULL));
    served = (Daemon){.loop = event_base_new(), .storer = storer_new(database_open_for_writing(path, NULL), SIZE_CAP)};
    served.clients = clients_new(served.loop, served.storer);
    storer_start(served.storer);
    connections = connections_new(&served, &listener);
    atexit(tear_down);
}

static void let_the_daemon_work(void) { event_base_loop(served.loop, EVLOOP_NONBLOCK); }

static int connect_anew(void) {
    struct sockaddr_un address;
    control_address(listener.path, &address, NULL);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    g_assert_cmpint(connect(fd, (struct sockaddr *)&address, sizeof address), ==, 0);
    return fd;
}

/* Writes a sound message of any kind, and returns its size. */
static size_t compose(uint8_t *bytes, WireMessageKind kind, const MadeRegion *region) {
    WireModuleFile module = {region->header->identity.id, MADE_MODULE};
    WireRun run = {.recorder = region->header->identity, .label = "label"};
    bool has_run = kind == WIRE_ORDER_BEGIN_RUN || kind == WIRE_ORDER_END_RUN;
    WireMessageHeader header = wire_message_header(kind, has_run                            ? sizeof run
                                                         : kind == WIRE_MESSAGE_MODULE_FILE ? sizeof module
                                                                                            : 0);
    memcpy(bytes, &header, sizeof header);
    memcpy(bytes + sizeof header, has_run ? (void *)&run : &module, header.size);
    return sizeof header + header.size;
}

static void send_one(int connection, Input *input, const MadeRegion *region, const int *descriptors) {
    static const WireMessageKind kinds[] = {WIRE_MESSAGE_REGION, WIRE_MESSAGE_MODULE_FILE, WIRE_ORDER_STATUS,
                                            WIRE_ORDER_SYNC,     WIRE_ORDER_STOP,          WIRE_ORDER_BEGIN_RUN,
                                            WIRE_ORDER_END_RUN,  WIRE_REPLY_DONE};
    uint8_t bytes[sizeof(Message)];
    WireMessageKind kind = kinds[input_take(input, 1) % G_N_ELEMENTS(kinds)];
    size_t size = compose(bytes, kind, region);
    uint64_t manner = input_take(input, 1);
    for (uint64_t edits = manner & 1 ? input_take(input, 1) % 16 : 0; edits > 0; edits--) {
        size_t at = input_take(input, 2) % size;
        bytes[at] = (uint8_t)input_take(input, 1);
    }
    bool needs_descriptor = kind < WIRE_ORDER_STATUS, is_contrary = manner / 2 % 8 == 7;
    int fd = needs_descriptor != is_contrary ? descriptors[manner / 16 % 4] : -1;
    size_t first = manner & 64 ? 1 + input_take(input, 2) % size : size;
    send_with_descriptor(connection, bytes, first, fd);
    let_the_daemon_work();
    if (first < size)
        send_with_descriptor(connection, bytes + first, size - first, manner & 128 ? fd : -1);
}

static void check_that_it_syncs(void) {
    int connection = connect_anew();
    WireMessageHeader header = wire_message_header(WIRE_ORDER_SYNC, 0);
    send_with_descriptor(connection, &header, sizeof header, -1);
    while (recv(connection, &header, sizeof header, MSG_DONTWAIT) < 0)
        event_base_loop(served.loop, EVLOOP_ONCE);
    g_assert_cmpint(header.kind, ==, WIRE_REPLY_DONE);
    close(connection);
}

/* The other end of a socket pair reads as closed once every copy of this end is. */
static void check_that_it_lets_go(int other_end) {
    gint64 deadline_us = g_get_monotonic_time() + PATIENCE_US;
    for (char byte; recv(other_end, &byte, 1, MSG_DONTWAIT) != 0 || clients_count(served.clients); g_usleep(200)) {
        g_assert_cmpint(g_get_monotonic_time(), <, deadline_us);
        let_the_daemon_work();
    }
}

void message_trial(const uint8_t *bytes, size_t size) {
    if (!folder)
        set_up();
    MadeRegion region = made_region_new(true), unsealed = made_region_new(false);
    int pair[2];
    g_assert_cmpint(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), ==, 0);
    const int descriptors[] = {region.fd, region.fd, unsealed.fd, pair[0]};
    int connection = connect_anew();
    Input input = {bytes, size};
    for (int step = 0; step < MOST_STEPS && input.size; step++) {
        if (input_take(&input, 1) % 4 == 3) {
            close(connection);
            connection = connect_anew();
        }
        send_one(connection, &input, &region, descriptors);
    }
    close(connection);
    close(pair[0]);
    made_region_free(&region);
    made_region_free(&unsealed);
    check_that_it_syncs();
    check_that_it_lets_go(pair[1]);
    close(pair[1]);
}
