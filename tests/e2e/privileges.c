/* Programs that give up their user, their root folder or their descriptors, as servers do. */
#include "schema/wire/key.h"
#include "schema/wire/message.h"
#include "tests/fuzz/made_region.h"
#include "tests/support/sandbox.h"

#include <unistd.h>

SANDBOXED(privileges);

static void build_server(void) {
    if (geteuid() != 0 || shell("unshare --net true").status != 0)
        cr_skip_test("needs root");
    must("mkdir empty && cp -a " TEST_PREFIX "/lib . && chmod 755 . && gcc -O2 \"$PROGRAMS/harm/server_start.c\" "
         "-Wl,-rpath,$PWD/lib $(profctl flags --cc gcc) -o server_start");
}

static const char *const starts[] = {"close setuid", "close chroot", "close chroot setuid detach", "network chroot"};

Test(privileges, record_counts_the_workers_of_a_server) {
    build_server();
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        must("profctl record ./server_start %s", starts[i]);
    must("profctl record ./server_start close setuid exec");
    assert_text(sql("SELECT calls, incomplete FROM function_stats JOIN runs ON id = run_id WHERE function = 'job'"),
                "300|0\n300|0\n300|0\n300|0\n300|0");
}

Test(privileges, a_daemon_counts_the_workers_of_a_server) {
    build_server();
    start_daemon("");
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        must("./server_start %s | cat", starts[i]); /* cat waits for the workers */
    must("profctl sync");
    assert_text(sql("SELECT calls, incomplete FROM function_stats JOIN runs ON id = run_id WHERE function = 'job'"),
                "300|0\n300|0\n300|0\n300|0");
}

#define JOBS "SELECT calls, incomplete FROM function_stats JOIN runs ON id = run_id WHERE function = 'job'"

Test(privileges, workers_are_counted_after_an_exec_that_leaves_them_no_key_or_environment) {
    static const char *const ways[] = {"setuid exec", "close setuid exec", "network setuid exec",
                                       "close setuid bare-exec"};
    build_server();
    start_daemon("");
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++)
        must("./server_start %s && profctl record ./server_start %s", ways[i], ways[i]);
    must("profctl sync");
    assert_text(sql(JOBS), "300|0\n300|0\n300|0\n300|0\n300|0\n300|0\n300|0\n300|0");
}

Test(privileges, record_counts_a_program_behind_a_launcher_that_isolates_it) {
    build_server();
    must("profctl record --no-sample -- unshare --net setpriv --reuid 65534 ./server_start");
    must("profctl record --no-sample -- env -i ./server_start");
    must("profctl record --count-only -- env -i HOME=/ ./server_start");
    assert_text(sql(JOBS), "300|0\n300|0\n300|0");
    assert_text(sql("SELECT is_timed FROM runs"), "1\n1\n0");
}

Test(privileges, workers_with_no_way_to_the_daemon_leave_a_gap) {
    build_server();
    assert_contains(must("profctl record ./server_start network close chroot 2>&1"),
                    "calls are missing: a process could not reach profd");
    assert_text(sql("SELECT incomplete FROM runs"), "1");
}

Test(privileges, a_program_that_cannot_read_the_shim_starts_without_a_word_from_the_loader) {
    if (geteuid() != 0)
        cr_skip_test("needs root");
    must("mkdir -m 700 private && cp -a " TEST_PREFIX "/bin " TEST_PREFIX "/lib private && "
         "gcc \"$PROGRAMS/harm/starters.c\" -o starters");
    const char *alone = must("./starters 2>&1");
    assert_contains(alone, "execle with a longer list\nexecv\n");
    assert_text(must("private/bin/profctl record sh -c './starters 2>&1'"), alone);
    assert_text(must("LD_PRELOAD=libm.so.6 private/bin/profctl record chroot --userspec 65534 / printenv LD_PRELOAD"),
                "libm.so.6");
}

/* Returns whether the daemon has answered. */
static bool send_with_key(const WireKey *key, WireMessageKind kind, int descriptor) {
    struct sockaddr_un address = wire_keyed_address(key);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_number(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    struct {
        WireMessageHeader header;
        WireKey key;
    } first = {wire_message_header(WIRE_MESSAGE_KEY, sizeof *key), *key};
    WireMessageHeader second = wire_message_header(kind, 0);
    send_with_descriptor(fd, &first, sizeof first, -1);
    send_with_descriptor(fd, &second, sizeof second, descriptor);
    shutdown(fd, SHUT_WR);
    char byte;
    bool has_answer = read(fd, &byte, 1) == 1;
    close(fd);
    return has_answer;
}

Test(privileges, the_keyed_socket_takes_regions_only_with_the_key_and_never_an_order) {
    start_daemon("");
    assert_text(must("stat -c %%a profd.sock.lock"), "600");
    WireKey key, wrong;
    memcpy(&key, must("cat profd.sock.lock"), sizeof key);
    wrong = key;
    wrong.secret[sizeof key.secret - 1] ^= 1;
    cr_assert_not(send_with_key(&key, WIRE_ORDER_STATUS, -1));
    sandbox_skip_audit();
    send_with_key(&wrong, WIRE_MESSAGE_REGION, made_region_new(true).fd);
    must("profctl sync");
    assert_number(sql_integer("SELECT count(*) FROM runs"), 0);
    send_with_key(&key, WIRE_MESSAGE_REGION, made_region_new(true).fd);
    must("profctl sync");
    assert_number(sql_integer("SELECT count(*) FROM runs"), 1);
}
