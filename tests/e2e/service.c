#include "tests/support/daemon_steps.h"

#include "schema/common/control.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

SANDBOXED(service);

#define UNITS TEST_PREFIX "/lib/systemd"
#define AS_NOBODY "setpriv --reuid=65534 --regid=65534 --clear-groups "

Test(service, a_second_start_names_the_first_daemon_and_a_second_run_fails) {
    g_autofree char *answer = g_strdup_printf("already running (pid %d)", start_daemon(""));
    assert_contains(must("profd start"), answer);
    Outcome run = shell("profd run"), other = shell("profd start --db other.db");
    assert_number(run.status, 1);
    assert_contains(run.err, "already running");
    assert_number(other.status, 1);
    assert_contains(other.err, "with another database");
}

Test(service, of_eight_starts_at_once_one_starts_a_daemon_and_all_succeed) {
    must("for i in 1 2 3 4 5 6 7 8; do { profd start || echo failed; } >>answers & done; wait");
    assert_text(must("cut -d'(' -f1 answers | sort | uniq -c | tr -s ' '"),
                " 7 profd is already running \n 1 profd is running");
}

Test(service, a_stale_socket_is_no_daemon_and_is_replaced) {
    kill_now(start_daemon(""));
    must("test -S profd.sock");
    assert_number(shell("profd status").status, 1);
    must("profd start && profd status");
}

Test(service, with_no_daemon_stop_succeeds_and_status_fails) {
    assert_contains(must("profd stop"), "profd is not running");
    Outcome status = shell("profd status");
    assert_number(status.status, 1);
    assert_contains(status.out, "profd is not running");
}

Test(service, a_file_at_the_path_of_the_socket_is_left_alone) {
    Outcome outcome = shell("echo precious >profd.sock; profd start");
    assert_number(outcome.status, 1);
    assert_contains(outcome.err, "is not a socket");
    assert_text(must("cat profd.sock"), "precious");
}

Test(service, start_works_with_its_standard_descriptors_closed) { must("profd start <&- >&- 2>&- && profd status"); }

Test(service, sigterm_stores_what_a_running_program_has_counted_and_removes_the_socket) {
    build("gcc", "daemon/scripted.c", LINKED);
    int daemon = start_daemon("");
    start("./scripted work=100 mark=ready await=go");
    await_file("ready");
    kill(daemon, SIGTERM);
    assert_number(finish(daemon), 0);
    assert_number(calls_of("work"), 100);
    must("test ! -e profd.sock");
}

Test(service, stop_and_start_follow_each_other_at_once_and_keep_the_program) {
    build("gcc", "daemon/scripted.c", LINKED);
    start("./scripted work=100 mark=ready await=go");
    await_file("ready");
    must("for i in 1 2 3 4 5; do profd start && profd status | grep 'clients   1' && profd stop || exit; done");
    assert_number(calls_of("work"), 100);
}

Test(service, the_socket_and_the_database_are_private_whatever_the_umask) {
    must("umask 0; profd start");
    assert_text(must("stat -c %%a profd.sock profd.db profd.db-wal profd.db-shm"), "600\n600\n600\n600");
}

Test(service, another_user_can_neither_give_orders_nor_read_the_database) {
    if (geteuid() != 0)
        cr_skip_test("becoming another user needs root");
    must("chmod 755 . && cp " TEST_PREFIX "/bin/profd guest");
    start_daemon("");
    assert_contains(shell(AS_NOBODY "cat profd.db").err, "Permission denied");
    assert_contains(shell(AS_NOBODY "./guest stop").err, "Permission denied");
    assert_contains(shell("chmod 666 profd.sock; " AS_NOBODY "./guest stop").err, "closed the connection");
    must("profd status");
}

Test(service, a_reader_who_may_not_write_can_open_the_database_after_a_clean_stop) {
    build("gcc", "daemon/scripted.c", LINKED);
    must("profd start --db kept/profd.db && ./scripted work=100 && profd stop");
    must("chmod 755 . && chmod 444 kept/* && chmod 555 kept");
    Outcome outcome = shell("%s sqlite3 kept/profd.db 'SELECT sum(calls) FROM function_stats'; chmod 755 kept",
                            geteuid() == 0 ? AS_NOBODY : "");
    assert_text(outcome.out, "101\n");
}

Test(service, profctl_reads_a_copy_that_has_no_log_in_a_folder_that_it_may_not_write_to) {
    build("gcc", "daemon/scripted.c", LINKED);
    must("profd start && ./scripted work=100 && profd stop && cp " TEST_PREFIX "/bin/profctl guest");
    must("chmod 755 . && mkdir kept && cp profd.db kept && chmod 444 kept/* && chmod 555 kept");
    Outcome outcome =
        shell("%s ./guest query top functions --db kept/profd.db --sort calls --format csv | cut -d, -f3,7;"
              "chmod 755 kept",
              geteuid() == 0 ? AS_NOBODY : "");
    assert_text(outcome.out, "function,calls\nwork,100\nmain,1\n");
}

Test(service, the_installed_units_pass_systemd_analyze) {
    const char *verify = "mkdir -p run && systemd-analyze verify --man=no";
    assert_text(must("%s --user " UNITS "/user/profd.service " UNITS "/user/profd.socket 2>&1", verify), "");
    assert_text(must("%s " UNITS "/system/profd@daemon.service " UNITS "/system/profd@daemon.socket 2>&1", verify), "");
    assert_text(must("%s " UNITS "/system/profd.service " UNITS "/system/profd.socket 2>&1", verify), "");
}

Test(service, a_program_starts_the_daemon_through_socket_activation) {
    build("gcc", "daemon/scripted.c", LINKED);
    int daemon = start("systemd-socket-activate -l \"$PROFD_SOCKET\" -E PROFD_DB -E XDG_CONFIG_HOME profd run 2>log");
    wait_until(shell("grep Listening log").status == 0);
    must("./scripted work=100");
    assert_text(run_outcomes(), "1|0|0");
    assert_number(calls_of("work"), 100);
    must("profd stop && test -S profd.sock");
    assert_number(finish(daemon), 0);
}

Test(service, a_program_that_ended_while_the_service_restarted_is_counted_to_its_end) {
    build("gcc", "daemon/scripted.c", LINKED);
    int daemon = start_daemon("");
    int program = start("./scripted work=100 mark=ready await=go work=11");
    await_file("ready");
    must("profd stop");
    assert_number(finish(daemon), 0);
    /* The pause stands for a slow start, in which the database is swept before the socket is read. */
    start("systemd-socket-activate -l \"$PROFD_SOCKET\" -E PROFD_DB -E XDG_CONFIG_HOME sh -c "
          "'until [ -e swept ]; do sleep 0.01; done; exec profd run' 2>log");
    wait_until(shell("grep Listening log").status == 0);
    must("touch go");
    assert_number(finish(program), 0);
    must("profd start --socket other.sock && profd stop --socket other.sock");
    assert_text(sql("SELECT incomplete FROM runs"), "1");
    must("touch swept");
    assert_text(run_outcomes(), "1|0|0");
    assert_number(calls_of("work"), 111);
}

static const char *next_notification(int listener) {
    static char text[256];
    assert_number(poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, 60000), 1);
    ssize_t size = recv(listener, text, sizeof text - 1, 0);
    text[MAX(size, 0)] = '\0';
    return text;
}

Test(service, it_tells_the_service_manager_that_it_is_ready_alive_and_stopping) {
    struct sockaddr_un address;
    cr_assert(control_address("notify.sock", &address, NULL));
    int listener = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    assert_number(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    int daemon = start("env NOTIFY_SOCKET=\"$PWD/notify.sock\" WATCHDOG_USEC=300000 profd run 2>log");
    assert_text(next_notification(listener), "READY=1");
    assert_text(next_notification(listener), "WATCHDOG=1");
    assert_text(next_notification(listener), "WATCHDOG=1");
    kill(daemon, SIGTERM);
    wait_until(g_str_equal(next_notification(listener), "STOPPING=1"));
    assert_number(finish(daemon), 0);
}
