#include "tests/support/query_steps.h"

#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

SANDBOXED(no_harm);

enum { STATE_STATUS = 3, STATE_CALLS = 240000 };

static void build_plain_and_linked(void) {
    build("gcc", "harm/state.c", "-lm && mv state plain");
    build("gcc", "harm/state.c", "-lm " LINKED);
}

static void assert_unharmed(const char *prefix) {
    Outcome plain = shell("%s ./plain", prefix), linked = shell("%s ./state", prefix);
    cr_assert(plain.status == STATE_STATUS && linked.status == STATE_STATUS, "'%s': %d without the shim and %d with it",
              prefix, plain.status, linked.status);
    assert_text(linked.out, plain.out);
    assert_text(linked.err, "");
}

static int64_t stored_calls(void) {
    must("profctl sync");
    return calls_of("halve");
}

Test(no_harm, errno_signals_descriptors_and_floating_point_state_are_as_without_the_shim) {
    build_plain_and_linked();
    start_daemon("");
    assert_unharmed("");
    assert_number(stored_calls(), STATE_CALLS);
}

Test(no_harm, with_no_daemon_a_program_runs_as_usual_and_leaves_no_file) {
    build_plain_and_linked();
    assert_unharmed("");
    assert_unharmed("env -i");
    assert_text(must("ls -A"), "plain\nstate");
}

Test(no_harm, under_low_limits_a_program_runs_unprofiled) {
    build_plain_and_linked();
    start_daemon("");
    assert_unharmed("prlimit --fsize=0");
    assert_unharmed("prlimit --fsize=1000000");
    assert_unharmed("prlimit --nofile=5");
    assert_unharmed("prlimit --as=5000000");
    assert_unharmed("prlimit --data=1000000");
    assert_number(stored_calls(), 0);
    assert_text(sql("SELECT substr(cause, 22, instr(cause, ')') - 21) FROM gaps JOIN runs ON id = run_id"
                    " WHERE incomplete AND missing = 'calls' ORDER BY id"),
                "file size (ulimit -f)\nfile size (ulimit -f)\nopen files (ulimit -n)\nmemory (ulimit -v or -d)\n"
                "memory (ulimit -v or -d)");
}

Test(no_harm, record_names_the_limit_that_kept_the_shim_from_counting) {
    build("gcc", "cases/nesting.c", "");
    const char *summary = must("profctl record --no-sample -- sh -c 'ulimit -f 100; exec ./nesting' 2>&1");
    assert_contains(summary, "calls are missing: a process's limit on file size");
    cr_assert_null(strstr(summary, "No calls were counted"));
    cr_assert_null(strstr(summary, "was it recorded with"));
}

Test(no_harm, a_program_that_confines_itself_runs_on_and_is_counted) {
    static const char *const ways[] = {"strict", "filter", "lenient", "no-tsc"};
    static const char *const links[] = {"$(profctl flags --cc gcc)", "-static $(profctl flags)",
                                        "-finstrument-functions"};
    for (size_t link = 0; link < G_N_ELEMENTS(links); link++) {
        must("gcc -O2 \"$PROGRAMS/harm/confined.c\" %s -o confined", links[link]);
        for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
            assert_text(must("./confined %s", ways[i]), "ok");
            assert_text(must("rm -f profd.db; profctl record ./confined %s", ways[i]), "ok");
            assert_number(calls_of("work"), 1001);
            assert_number(calls_of("late"), 10);
            assert_text(sql("SELECT missing FROM gaps"), i == 0 || i == 3 ? "times" : "");
        }
    }
}

Test(no_harm, under_modest_limits_a_program_is_still_counted) {
    build_plain_and_linked();
    start_daemon("");
    assert_unharmed("prlimit --fsize=20000000 --nofile=64 --as=32000000 --stack=65536");
    assert_number(stored_calls(), STATE_CALLS);
}

Test(no_harm, a_program_runs_on_whichever_of_the_shims_system_calls_is_refused) {
    static const int refused[] = {SYS_memfd_create, SYS_ftruncate, SYS_fcntl,   SYS_flock,      SYS_madvise,
                                  SYS_mremap,       SYS_socket,    SYS_connect, SYS_sendmsg,    SYS_getsockopt,
                                  SYS_getrandom,    SYS_prlimit64, SYS_poll,    SYS_readlinkat, SYS_sigaltstack};
    build_plain_and_linked();
    must("gcc \"$PROGRAMS/harm/refuse.c\" -o refuse");
    start_daemon("");
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        g_autofree char *prefix = g_strdup_printf("./refuse %d", refused[i]);
        assert_unharmed(prefix);
    }
}

Test(no_harm, a_program_runs_on_under_an_inherited_filter_that_kills) {
    static const int fatal[] = {SYS_socket, SYS_connect, SYS_memfd_create, SYS_flock, SYS_madvise, SYS_sendmsg};
    build_plain_and_linked();
    must("gcc \"$PROGRAMS/harm/refuse.c\" -DVERDICT=SECCOMP_RET_KILL_PROCESS -o kill_for");
    start_daemon("");
    for (size_t i = 0; i < G_N_ELEMENTS(fatal); i++) {
        g_autofree char *prefix = g_strdup_printf("./kill_for %d", fatal[i]);
        assert_unharmed(prefix);
    }
    assert_number(stored_calls(), 0);
    assert_unharmed("./kill_for " G_STRINGIFY(SYS_reboot));
    assert_number(stored_calls(), STATE_CALLS);
}

Test(no_harm, record_counts_a_program_whose_launcher_forbids_sockets_or_forks) {
    build("gcc", "cases/nesting.c", LINKED);
    must("gcc \"$PROGRAMS/harm/refuse.c\" -DVERDICT=SECCOMP_RET_KILL_PROCESS -o kill_for");
    must("profctl record --no-sample ./kill_for %d ./nesting", SYS_socket);
    must("profctl record --no-sample ./kill_for %d ./nesting", SYS_clone);
    assert_number(calls_of("main"), 2);
}

Test(no_harm, calls_that_a_filter_leaves_no_room_for_are_not_blamed_on_memory) {
    build("gcc", "harm/confined.c", "");
    must("profctl record --no-sample ./confined lenient");
    edit_database("UPDATE run_records SET uncounted_calls = 7");
    assert_contains(remarks("top functions"), "7 calls went uncounted for lack of memory");
    edit_database("UPDATE run_records SET incomplete = 1;"
                  " INSERT INTO run_gaps VALUES (1, 'calls', 'a sandbox (seccomp)', 0, NULL)");
    assert_contains(remarks("top functions"), "7 calls went uncounted; incomplete");
}

Test(no_harm, a_program_with_hooks_that_sends_no_counts_leaves_a_gap) {
    must("gcc -O2 -pthread -finstrument-functions \"$PROGRAMS/harm/foreign.c\" -o foreign");
    const char *summary = must("profctl record -- env -i ./foreign 2>&1");
    assert_contains(summary, "calls are missing: a program with hooks ran but sent no counts");
    cr_assert_null(strstr(summary, "No calls were counted"));
}

Test(no_harm, foreign_programs_run_unchanged_after_the_preload_is_expanded_again) {
    static const char *const compilers[] = {"gcc", "musl-gcc", "gcc -m32"};
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++) {
        must("%s -O2 -pthread \"$PROGRAMS/harm/foreign.c\" -o foreign", compilers[i]);
        assert_text(must("profctl record --no-sample -- sh -c 'for PLATFORM in \"\" linux; do"
                         " eval \"LD_PRELOAD=$LD_PRELOAD ./foreign\" 2>&1; done'"),
                    "ok\nok");
    }
    build("gcc", "cases/nesting.c", "");
    must("profctl record --no-sample -- sh -c 'eval \"LD_PRELOAD=$LD_PRELOAD ./nesting\"'");
    assert_number(calls_of("main"), 1);
}

/* The program takes the daemon's own user, so only the shim's refusal keeps it from being counted. */
Test(no_harm, a_setuid_program_ignores_the_environment) {
    struct statvfs mount;
    if (geteuid() != 0 || statvfs(".", &mount) != 0 || (mount.f_flag & ST_NOSUID) ||
        shell("grep -q 'NoNewPrivs:.1' /proc/self/status").status == 0)
        cr_skip_test("needs root, and setuid to take effect");
    build("gcc", "cases/nesting.c", LINKED);
    start_daemon("");
    must("chmod u+s nesting && setpriv --ruid=65534 ./nesting && profctl sync");
    assert_number(calls_of("main"), 0);
    must("./nesting && profctl sync");
    assert_number(calls_of("main"), 1);
}

/* So that it loads beside a glibc of any age. */
Test(no_harm, the_shim_needs_only_what_every_libc_so_6_has) {
    assert_text(must("objdump -p " TEST_PREFIX "/lib/libprofshim.so | awk '/NEEDED|VERNEED/ { print $2 }'"),
                "libc.so.6");
    assert_text(must("nm -D " TEST_PREFIX "/lib/libprofshim.so | awk '$1 == \"U\" && $2 !~ /^(mem|str)/ { print $2 }'"),
                "__errno_location\n_r_debug\ndl_iterate_phdr\nenviron\non_exit");
}

Test(no_harm, the_programs_need_no_glibc_after_2_35) {
    const char *newest = must("objdump -p " TEST_PREFIX "/bin/* | grep -o 'GLIBC_2\\.[0-9]*' | sort -V | tail -n 1");
    cr_assert(g_str_has_prefix(newest, "GLIBC_2.") && strverscmp(newest, "GLIBC_2.35") <= 0, "%s", newest);
}

Test(no_harm, programs_with_another_libc_or_word_size_run_unchanged_and_are_sampled) {
    static const char *const compilers[] = {"gcc", "musl-gcc", "musl-gcc -static", "gcc -m32"};
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++) {
        must("%s -O2 -pthread \"$PROGRAMS/harm/foreign.c\" -o foreign && rm -f profd.db", compilers[i]);
        assert_text(must("profctl record -- sh -c './foreign 2>&1 && exec ./foreign 2>&1'"), "ok\nok");
        assert_text(sql("SELECT function FROM function_stats ORDER BY cpu_self_ns DESC LIMIT 1"), "burn");
    }
}
