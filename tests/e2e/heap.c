/* record --heap: from the program's allocations to the model. */
#include "tests/support/daemon_steps.h"

#include <sys/syscall.h>

SANDBOXED(heap);

#define LATEST "run_id = (SELECT max(id) FROM runs)"
#define TOTALS \
    "SELECT allocations, frees, allocated_bytes, peak_bytes, live_bytes, short_lived_allocations FROM process_heap"
#define STATIC_JEMALLOC "-l:libjemalloc_pic.a -lm"
#define STATIC_TCMALLOC "-l:libtcmalloc_minimal.a -lstdc++ -lm"

static void build_plain(const char *compiler, const char *source, const char *flags) {
    must("source=%s; name=${source##*/}; %s -O2 -g -pthread \"$PROGRAMS/$source\" -o ${name%%.*} %s", source, compiler,
         flags);
}

static const char *functions_like(const char *pattern) {
    return sql("SELECT function, allocations, allocated_bytes, live_bytes FROM heap_stats WHERE " LATEST
               " AND function GLOB '%s' ORDER BY 1",
               pattern);
}

static int64_t amount_of(const char *metric, const char *function) {
    return sql_integer("SELECT self_amount FROM function_metrics WHERE " LATEST
                       " AND metric = '%s' AND function = '%s'",
                       metric, function);
}

static const char *stacks_of(const char *function) {
    return sql("SELECT stack FROM stack_metrics WHERE " LATEST
               " AND metric = 'allocations' AND self_amount AND stack GLOB '*%s' ORDER BY 1",
               function);
}

static const char *missing_allocations(void) {
    return sql("SELECT cause FROM gaps WHERE missing = 'allocations' AND " LATEST);
}

Test(heap, the_leak_the_peak_and_the_churn_are_close_by_default_and_exact_with_all) {
    build_plain("gcc", "workloads/heap.c", "");
    must("profctl record --heap ./heap && profctl record --heap=all ./heap");
    assert_text(sql("SELECT DISTINCT * FROM (" TOTALS ")"), "3020005|3000005|501715200|141943040|100000000|3000005");
    assert_text(sql("SELECT sample_bytes FROM process_heap ORDER BY run_id"), "32768\n0");
    assert_text(
        sql("SELECT function, allocations, allocated_bytes, peak_bytes, live_bytes, estimated FROM heap_stats WHERE "
            "run_id = 2 ORDER BY 1"),
        "churn|3000000|192000000|0|0|0\nleak|20000|100000000|100000000|100000000|0\nscratch|5|209715200|41943040|0|0");
    /* A function that allocates alone is off by less than one sample at either end. */
    assert_text(
        sql("SELECT function, a.estimated, max(abs(a.allocated_bytes - b.allocated_bytes), abs(a.peak_bytes - "
            "b.peak_bytes),"
            " abs(a.live_bytes - b.live_bytes)) <= 65536, abs(a.allocations - b.allocations) <= b.allocations / 1000"
            " FROM heap_stats AS a JOIN heap_stats AS b USING (function) WHERE a.run_id = 1 AND b.run_id = 2 ORDER BY "
            "1"),
        "churn|1|1|1\nleak|1|1|1\nscratch|0|1|1");
    assert_text(sql("SELECT function, low_bytes, high_bytes, allocations FROM heap_sizes WHERE run_id = 2 ORDER BY 2"),
                "churn|33|64|3000000\nleak|4097|8192|20000\nscratch|33554433|67108864|5");
    assert_text(
        sql("SELECT function, line FROM line_metrics WHERE run_id = 2 AND metric = 'live_bytes' AND self_amount"),
        "leak|12");
    assert_number(amount_of("short_lived_allocations", "churn"), 3000000);
    /* Time in the wrappers and the moved instructions has true stacks. */
    assert_text(
        sql("SELECT DISTINCT stack FROM stack_stats WHERE stack GLOB '*churn;*' AND stack NOT GLOB 'main;churn;*'"
            " OR stack GLOB '*profshim_heap*' OR stack GLOB 'main;churn*unknown*' OR stack GLOB '?truncated*malloc'"),
        "");
    assert_number(
        sql_integer("SELECT count(*) FROM stack_stats WHERE run_id = 2 AND stack = 'main;churn;[heap recording]'"), 1);
}

static void check_relatives(void) {
    assert_text(missing_allocations(), "");
    assert_text(functions_like("b[ey]*"), "before_growing|1|1000|0\n"
                                          "by_a_child|1|70|70\n"
                                          "by_a_coroutine|1|90|90\n"
                                          "by_a_handler|1|10|10\n"
                                          "by_a_realigned_frame|1|110|110\n"
                                          "by_a_thread|100|2000|200\n"
                                          "by_each_name|8|11111111|0\n"
                                          "by_each_size|300|44850|22500\n"
                                          "by_growing|3|4006|3000\n"
                                          "by_recursion|8191|65528|0\n"
                                          "by_the_next_program|1|80|80");
    assert_number(amount_of("peak_bytes", "by_each_name"), 11111111);
    assert_number(amount_of("peak_bytes", "by_each_size"), 22500);
    assert_number(amount_of("short_lived_allocations", "by_recursion"), 8191);
    assert_text(sql("SELECT sum(mapped_bytes) = (SELECT amount FROM metrics WHERE metric = 'mapped_bytes' AND " LATEST
                    "), sum(live_bytes) = (SELECT sum(live_bytes) FROM heap_stats WHERE " LATEST
                    "), count(*), count(DISTINCT pid)"
                    " FROM process_heap WHERE " LATEST),
                "1|1|3|2");
    assert_text(sql("SELECT function, metric, self_amount / 4096 FROM function_metrics WHERE " LATEST
                    " AND metric GLOB '*mapped_bytes' AND self_amount AND function NOT GLOB '*stack*' AND function NOT "
                    "GLOB '*pthread_create*' ORDER BY 1, 2"),
                "by_mapping|live_mapped_bytes|4\nby_mapping|mapped_bytes|10\nby_remapping|live_mapped_bytes|20\nby_"
                "remapping|mapped_bytes|20");
    assert_text(stacks_of("by_recursion"), "main;by_recursion");
    assert_text(stacks_of("by_a_thread"), "by_a_thread");
    assert_text(stacks_of("by_a_coroutine"), "by_a_coroutine");
    assert_text(stacks_of("by_a_realigned_frame"), "main;by_a_realigned_frame");
    assert_text(stacks_of("by_a_child"), "main;starts_children;by_a_child");
    cr_assert(g_str_has_prefix(stacks_of("by_a_handler"), "main;"));
}

static void record_relatives(const char *flags, const char *options) {
    build_plain("gcc -fno-builtin", "heap/relatives.c", flags);
    assert_number(shell("profctl record --heap=all %s ./relatives", options).status, 128 + SIGKILL);
    check_relatives();
}

Test(heap, every_way_to_allocate_is_exact_with_glibc) { record_relatives("", ""); }
Test(heap, every_way_to_allocate_is_exact_with_jemalloc) { record_relatives("-ljemalloc", "--no-sample"); }
Test(heap, every_way_to_allocate_is_exact_with_tcmalloc) { record_relatives("-ltcmalloc_minimal", "--no-sample"); }
Test(heap, every_way_to_allocate_is_exact_with_jemalloc_linked_in) { record_relatives(STATIC_JEMALLOC, "--no-sample"); }
Test(heap, every_way_to_allocate_is_exact_with_tcmalloc_linked_in) {
    record_relatives("-no-pie " STATIC_TCMALLOC, "--no-sample");
}
Test(heap, every_way_to_allocate_is_exact_with_glibcs_debugging_allocator) {
    build_plain("gcc -fno-builtin", "heap/relatives.c", "");
    shell("MALLOC_CHECK_=3 LD_PRELOAD=libc_malloc_debug.so.0 profctl record --no-sample --heap=all ./relatives");
    check_relatives();
}
Test(heap, every_way_to_allocate_is_exact_while_the_allocator_is_traced) {
    record_relatives("", "--trace --trace='libc.so*:*alloc'");
    assert_number(calls_of("by_recursion"), 8191);
    assert_number(sql_integer("SELECT sum(calls) FROM call_edges WHERE caller = 'by_each_size' AND callee = 'malloc'"),
                  300);
}

Test(heap, a_linked_program_records_with_the_variable_and_with_either_shim) {
    static const char *const links[] = {"$(profctl flags --cc gcc)", "-static $(profctl flags --link)",
                                        "-u __cyg_profile_func_enter " TEST_PREFIX "/lib/libprofshim.a"};
    start_daemon("--rate 0");
    for (size_t i = 0; i < G_N_ELEMENTS(links); i++) {
        build_plain("gcc -fno-builtin", "heap/relatives.c", links[i]);
        assert_number(shell("PROFD_HEAP=all ./relatives").status, 128 + SIGKILL);
        must("profctl sync");
        check_relatives();
    }
    must("profctl record --heap=all ./relatives next"); /* now it has both */
    assert_text(functions_like("by_*"), "by_the_next_program|1|80|80");
    must("PROFD_HEAP=some ./relatives next && profctl sync");
    assert_contains(missing_allocations(), "neither 1, all nor a number");
}

Test(heap, new_and_delete_count_once_and_pass_exceptions_on) {
    static const char *const allocators[] = {"", "-ljemalloc", "-ltcmalloc_minimal", STATIC_JEMALLOC, STATIC_TCMALLOC};
    must("g++ -O2 -g -c \"$PROGRAMS/heap/objects.cpp\"");
    for (size_t i = 0; i < G_N_ELEMENTS(allocators); i++) {
        must("g++ objects.o -Wl,--no-as-needed %s -o objects && profctl record --no-sample --heap=all ./objects",
             allocators[i]);
        assert_text(functions_like("by_[ae]*"), "by_a_container|1|4000|0\nby_each_form|8|12518|10");
        assert_number(amount_of("live_bytes", "by_surviving"), 70);
        assert_text(sql("SELECT line FROM line_metrics WHERE function = 'by_a_container' AND metric = 'allocations' "
                        "AND " LATEST),
                    must("grep -n \"container's line\" \"$PROGRAMS/heap/objects.cpp\" | cut -d: -f1"));
    }
}

Test(heap, rusts_allocations_belong_to_the_functions_that_ask) {
    must("/usr/bin/rustc -O -g \"$PROGRAMS/heap/boxes.rs\" && profctl record --no-sample --heap=all ./boxes");
    assert_text(functions_like("*by_*"), "boxes::by_boxes|100|4800|4800\nboxes::by_zeroes|1|100000|0");
}

Test(heap, a_programs_own_allocator_keeps_its_callers_registers_and_is_seen_through_traced_tail_calls) {
    build_plain("gcc -fno-builtin", "heap/own_allocator.c", "");
    must("profctl record --no-sample --heap=all ./own_allocator && profctl record --no-sample --trace --heap=all "
         "./own_allocator");
    assert_text(sql(TOTALS), "1003|1002|101105|1005|5|1002\n1003|1002|101105|1005|5|1002");
    assert_text(functions_like("*"), "by_its_own|1003|101105|5");
}

Test(heap, a_library_that_takes_anothers_address_gets_its_own_names_and_callers) {
    must("gcc -O2 -g -shared -fPIC -DNAME=by_one -DFRAME=200 \"$PROGRAMS/heap/plugin.c\" -o one.so &&"
         " gcc -O2 -g -shared -fPIC -DNAME=by_two -DFRAME=900 \"$PROGRAMS/heap/plugin.c\" -o two.so");
    build_plain("gcc", "heap/plugins.c", "");
    must("profctl record --no-sample --heap=all ./plugins");
    assert_text(functions_like("by_*"), "by_one|3|600|600\nby_two|3|2700|2700");
    assert_text(stacks_of("by_*"), "main;use;by_one\nmain;use;by_two");
    assert_number(sql_integer("SELECT mapped_bytes FROM process_heap"), 6 * 4096);
}

Test(heap, generated_code_gets_its_callers_and_a_false_frame_pointer_does_no_harm) {
    build_plain("gcc -fno-builtin", "heap/generated.c", "");
    must("profctl record --no-sample --heap=all ./generated");
    assert_text(
        sql("SELECT stack, self_amount FROM stack_metrics WHERE metric = 'allocations' AND self_amount ORDER BY 2"),
        "[truncated];[unknown]|2\nmain;with_frames;[unknown]|4000");
}

Test(heap, overlapping_mappings_agree_with_the_programs_own_counts) {
    build_plain("gcc", "heap/mappings.c", "");
    const char *own = must("profctl record --no-sample --heap ./mappings");
    assert_text(sql("SELECT %ld || ' ' || %ld || ' ' || %ld || ' ' || %ld", amount_of("mapped_bytes", "by_one") / 4096,
                    amount_of("live_mapped_bytes", "by_one") / 4096, amount_of("mapped_bytes", "by_two") / 4096,
                    amount_of("live_mapped_bytes", "by_two") / 4096),
                own);
}

static const char *counted_in_stress(void) {
    return sql(
        "SELECT allocations, allocated_bytes, live_bytes, %ld FROM heap_stats WHERE function = 'churn' AND " LATEST,
        amount_of("mapped_bytes", "on_alarm"));
}

Test(heap, threads_with_signals_and_forks_agree_with_the_programs_own_counts) {
    build_plain("gcc", "heap/stress.c", "");
    const char *own = must("profctl record --heap=all ./stress");
    assert_text(counted_in_stress(), own);
    assert_text(functions_like("in_child"), "in_child|20480|204800|204800");
    assert_number(amount_of("live_mapped_bytes", "on_alarm"), 0);
    /* Sampled, and by timers. Its totals are still exact. */
    must("gcc \"$PROGRAMS/tools/without_perf.c\" -o without_perf && ./without_perf profctl record --heap=4k ./stress");
    assert_text(sql("SELECT run_id, count(*) FROM process_heap WHERE peak_estimated GROUP BY 1"), "2|1");
    assert_contains(must("profctl query memory"), "; peak ~");
    assert_text(sql("SELECT count(DISTINCT allocations || '|' || allocated_bytes), count(*) FROM process_heap WHERE "
                    "allocations > 10000"),
                "1|2");
    assert_text(sql("SELECT abs(a.self_amount - b.self_amount) < 5 * b.self_error, b.self_error < 0.02 * b.self_amount "
                    "FROM function_metrics AS a"
                    " JOIN function_metrics AS b USING (function, metric) WHERE a.run_id = 1 AND b.run_id = 2 AND "
                    "function = 'churn'"
                    " AND metric = 'allocated_bytes'"),
                "1|1");
}

Test(heap, what_threads_held_in_turn_does_not_add_up_to_a_peak) {
    build_plain("gcc -fno-builtin", "heap/idle_threads.c", "");
    must("profctl record --no-sample --heap=1024M ./idle_threads");
    assert_number(sql_integer("SELECT peak_bytes - live_bytes FROM process_heap"), 10000);
}

static const char *held(void) {
    must("profctl sync");
    return sql("SELECT allocations, peak_bytes, live_bytes FROM heap_stats WHERE function = 'hold'");
}

Test(heap, live_bytes_stay_right_through_a_pause_and_a_daemons_death) {
    build("gcc", "daemon/scripted.c", LINKED);
    int daemon = start_daemon("--rate 0");
    int program = start(
        "env PROFD_HEAP=all ./scripted hold=100 release=10 mark=1 await=paused release=20 hold=7 mark=2 await=down"
        " hold=50 mark=3 await=go release=77 kill");
    await_file("1");
    assert_text(held(), "100|100000|90000");
    must("profctl pause && touch paused");
    await_file("2");
    must("profctl resume");
    assert_text(held(), "100|100000|70000");
    kill_now(daemon);
    must("touch down");
    await_file("3");
    start_daemon("--rate 0");
    assert_text(held(), "150|120000|120000");
    must("touch go");
    assert_number(finish(program), 128 + SIGKILL);
    assert_text(held(), "150|120000|50000");
    assert_text(sql(TOTALS), "150|100|150000|120000|50000|0");
    assert_text(sql("SELECT allocations, allocated_bytes FROM heap_sizes"), "150|150000");
}

static void check_gap(const char *command, const char *cause) {
    assert_contains(must("profctl record --no-sample --heap %s 2>&1", command), cause);
    assert_contains(missing_allocations(), cause);
}

Test(heap, what_cannot_be_recorded_runs_unharmed_and_leaves_a_gap) {
    must("echo 'int main(void) { return 0; }' >empty.c && gcc empty.c -static -o static && gcc empty.c "
         "-fsanitize=address -o sanitized"
         " && gcc \"$PROGRAMS/harm/refuse.c\" -o refuse");
    check_gap("./static", "static, setuid, 32-bit or musl");
    check_gap("./sanitized", "sanitizer");
    check_gap("env -u PROFD_HEAP true", "without PROFD_HEAP");
    check_gap("prlimit --as=100000000 true", "ulimit -v");
}

Test(heap, nothing_is_recorded_unasked_and_a_wrong_value_is_refused) {
    must("profctl record --no-sample ls");
    assert_number(sql_integer("SELECT (SELECT count(*) FROM process_heap) + (SELECT count(*) FROM gaps)"), 0);
    assert_text(must("nm -D " TEST_PREFIX "/lib/libprofshim.so | grep -cE ' (malloc|free|mmap)' || true"), "0");
    static const char *const wrong[] = {"--heap=8 true", "--heap=2G true", "--heap= true", "--heap=4kk true",
                                        "--heap -p $$"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        Outcome outcome = shell("profctl record %s", wrong[i]);
        assert_number(outcome.status, 2);
        assert_contains(outcome.err, "--heap");
    }
    must("profctl record --no-sample --heap 1M true");
    assert_text(sql("SELECT sample_bytes FROM process_heap"), "1048576");
}
