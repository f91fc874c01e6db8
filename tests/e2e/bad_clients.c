#include "schema/common/control.h"
#include "tests/fuzz/made_region.h"
#include "tests/support/daemon_steps.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

enum { DESCRIPTOR_LIMIT = 128, CROWD = 200 };

static int witness;

/* A sound program runs beside each bad client, under a daemon that has few descriptors: too few to sample with. */
static void set_up(void) {
    sandbox_enter();
    sandbox_skip_audit();
    build("gcc", "daemon/scripted.c", LINKED);
    start("prlimit --nofile=%d profd run --rate 0 2>profd.log", DESCRIPTOR_LIMIT);
    wait_until(shell("profd status").status == 0);
    witness = start("./scripted work=100 mark=ready await=go work=11");
    await_file("ready");
}

TestSuite(bad_clients, .init = set_up, .fini = sandbox_leave, .timeout = 240);

static void assert_that_the_witness_is_exact(void) {
    must("touch go");
    assert_number(finish(witness), 0);
    must("profd status && profctl sync");
    assert_text(sql("SELECT ended_at IS NOT NULL, incomplete FROM runs WHERE id = 1"), "1|0");
    assert_text(sql("SELECT calls FROM function_stats WHERE run_id = 1 AND function = 'work'"), "111");
}

static void assert_that_a_new_program_is_served(void) {
    must("./scripted work=2000");
    assert_that_the_witness_is_exact();
    assert_number(calls_of("work"), 2111);
}

static int connect_to_daemon(void) {
    struct sockaddr_un address;
    cr_assert(control_address(g_getenv("PROFD_SOCKET"), &address, NULL));
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_number(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    return fd;
}

static int connect_and_send(WireMessageKind kind, uint32_t claimed_size, int fd) {
    int connection = connect_to_daemon();
    WireMessageHeader header = wire_message_header(kind, claimed_size);
    send_with_descriptor(connection, &header, sizeof header, fd);
    return connection;
}

static void assert_hung_up(int connection) {
    assert_number(poll(&(struct pollfd){.fd = connection, .events = POLLRDHUP}, 1, 60000), 1);
    close(connection);
}

Test(bad_clients, what_is_not_a_sealed_region_is_refused) {
    MadeRegion unsealed = made_region_new(false), huge = made_region_new(false), other_version = made_region_new(true);
    assert_number(ftruncate(huge.fd, (off_t)1 << 40), 0);
    assert_number(fcntl(huge.fd, F_ADD_SEALS, F_SEAL_SHRINK), 0);
    other_version.header->version++;
    int descriptors[] = {unsealed.fd, huge.fd, other_version.fd, open("scripted", O_RDONLY), open(".", O_RDONLY), -1};
    for (size_t i = 0; i < G_N_ELEMENTS(descriptors); i++)
        assert_hung_up(connect_and_send(WIRE_MESSAGE_REGION, 0, descriptors[i]));
    assert_that_a_new_program_is_served();
    assert_text(sql("SELECT count(*) FROM runs"), "2");
}

Test(bad_clients, a_lie_about_a_message_s_size_costs_the_connection) {
    assert_hung_up(connect_and_send(WIRE_ORDER_SYNC, UINT32_MAX, -1));
    assert_hung_up(connect_and_send(WIRE_ORDER_BEGIN_RUN, 1, -1));
    assert_that_a_new_program_is_served();
}

Test(bad_clients, garbage_in_a_region_keeps_what_was_stored_and_marks_only_that_run) {
    MadeRegion region = made_region_new(true);
    connect_and_send(WIRE_MESSAGE_REGION, 0, region.fd);
    must("profctl sync");
    memset(region.header, 0xa5, MADE_SIZE);
    assert_that_a_new_program_is_served();
    assert_text(sql("SELECT incomplete FROM runs"), "0\n1\n0");
    assert_number(sql_integer("SELECT sum(calls) FROM function_stats WHERE run_id = 2"), MADE_CALLS);
}

Test(bad_clients, stalled_handshakes_hold_nobody_up_and_are_closed) {
    int last = -1;
    for (int i = 0; i < CROWD; i++)
        last = i % 2 ? connect_to_daemon() : connect_and_send(WIRE_ORDER_BEGIN_RUN, sizeof(WireRun), STDERR_FILENO);
    assert_that_a_new_program_is_served();
    assert_hung_up(last);
}

Test(bad_clients, connections_that_ask_once_and_stay_cannot_use_up_the_descriptors) {
    for (int i = 0; i < CROWD; i++) {
        char byte;
        assert_number(recv(connect_and_send(WIRE_ORDER_STATUS, 0, -1), &byte, 1, 0), 1);
    }
    assert_that_a_new_program_is_served();
}

Test(bad_clients, module_files_cannot_use_up_the_descriptors) {
    MadeRegion region = made_region_new(true);
    int connection = connect_and_send(WIRE_MESSAGE_REGION, 0, region.fd), file = open("scripted", O_RDONLY);
    for (WireBlock module = 1; module <= CROWD; module++) {
        struct {
            WireMessageHeader header;
            WireModuleFile body;
        } message = {wire_message_header(WIRE_MESSAGE_MODULE_FILE, sizeof message.body),
                     {region.header->identity.id, module}};
        wait_until(send_with_descriptor(connection, &message, sizeof message, file));
    }
    assert_that_a_new_program_is_served();
}

Test(bad_clients, with_more_regions_than_descriptors_orders_and_storing_still_work) {
    for (int i = 0; i < CROWD; i++)
        close(connect_and_send(WIRE_MESSAGE_REGION, 0, made_region_new(true).fd));
    assert_that_the_witness_is_exact();
    assert_contains(must("cat profd.log"), "there is no room");
}

static void *flood(void *has_to_stop) {
    while (!g_atomic_int_get((int *)has_to_stop)) {
        WireMessageHeader orders[1024];
        for (size_t i = 0; i < G_N_ELEMENTS(orders); i++)
            orders[i] = wire_message_header(i < 500 ? WIRE_ORDER_STATUS : WIRE_ORDER_SYNC, 0);
        int connection = connect_to_daemon();
        send(connection, orders, sizeof orders, MSG_NOSIGNAL);
        poll(&(struct pollfd){.fd = connection, .events = POLLRDHUP}, 1, 1000);
        close(connection);
    }
    return NULL;
}

Test(bad_clients, a_flood_of_orders_whose_replies_are_never_read_holds_nobody_up) {
    int has_to_stop = 0;
    GThread *flooder = g_thread_new("flood", flood, &has_to_stop);
    assert_that_a_new_program_is_served();
    g_atomic_int_set(&has_to_stop, 1);
    g_thread_join(flooder);
}
