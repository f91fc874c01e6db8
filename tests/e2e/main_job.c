#include "tests/support/sandbox.h"

SANDBOXED(main_job);

Test(main_job, a_linked_program_is_counted_by_a_started_daemon) {
    build("gcc", "cases/nesting.c", LINKED);
    must("profd start && ./nesting");
    assert_text(must("profctl query top functions --sort calls --format csv | cut -d, -f3,7"),
                "function,calls\nleaf,1010\nmiddle,100\nouter,10\nmain,1");
    assert_text(must("sqlite3 \"$PROFD_DB\" 'SELECT stack, calls FROM stack_stats ORDER BY stack'"),
                "main|1\nmain;outer|10\nmain;outer;leaf|10\nmain;outer;middle|100\nmain;outer;middle;leaf|1000");
}

Test(main_job, a_javascript_interpreter_has_the_counts_of_an_independent_counter) {
    must("gcc -O2 -fPIE -c \"$PROGRAMS/tools/count_calls.c\"");
    must("gcc -O0 -g -fPIE -pie -finstrument-functions -I/usr/share/duktape \"$PROGRAMS/workloads/js.c\" "
         "/usr/share/duktape/duktape.c count_calls.o -Wl,--wrap=__cyg_profile_func_enter -lm -o js " LINKED);
    must("profd start");
    assert_text(must("./js"), "235190");
    must("profctl sync");
    assert_text(sql("SELECT address, calls FROM functions WHERE calls ORDER BY address"), must("cat counts.txt"));
    assert_text(must("profctl query top functions --format csv | sed 1d | cut -d, -f2,3,7-9 | sort -n"),
                must("sqlite3 -csv \"$PROFD_DB\" 'SELECT function_id, function, calls, total_ns, self_ns "
                     "FROM function_stats ORDER BY 1' | tr -d '\\r'"));
}

Test(main_job, the_three_parts_find_each_other_with_no_set_up) {
    build("gcc", "cases/nesting.c", LINKED);
    g_unsetenv("PROFD_SOCKET");
    g_unsetenv("PROFD_DB");
    static const struct {
        const char *unset, *socket, *database;
    } rows[] = {{NULL, "run/profd/profd.sock", "data/profd/profd.db"},
                {"XDG_RUNTIME_DIR", "cache/profd/profd.sock", "data/profd/profd.db"},
                {"XDG_CACHE_HOME", "home/.cache/profd/profd.sock", "data/profd/profd.db"},
                {"XDG_DATA_HOME", "home/.cache/profd/profd.sock", "home/.local/share/profd/profd.db"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (rows[i].unset)
            g_unsetenv(rows[i].unset);
        int daemon = start_daemon("");
        must("test -S %s && ./nesting", rows[i].socket);
        assert_text(must("profctl query top functions --sort calls --limit 1 --format csv | cut -d, -f3,7"),
                    "function,calls\nleaf,1010");
        must("profd stop && rm %s*", rows[i].database);
        assert_number(finish(daemon), 0);
    }
}

Test(main_job, the_public_views_have_their_columns_and_explain_themselves) {
    static const char *const views[][2] = {
        {"runs", "id, label, command, host, started_at, ended_at, exit_status, dropped_events"},
        {"function_stats",
         "run_id, function_id, function, module, file, line, calls, total_ns, self_ns, max_ns, estimated"},
        {"call_edges", "run_id, caller, callee, file, line, calls, total_ns"},
        {"stack_stats", "run_id, stack_id, stack, calls, total_ns, self_ns"},
        {"call_log", "id, run_id, pid, tid, function, stack_id, start_ns, duration_ns"},
        {"sample_stats", "run_id, event, function, module, self_samples, total_samples"},
        {"line_counts", "run_id, file, line, count"},
        {"calibrations", "source, ticks_per_second, error_ppm"},
    };
    must("profctl record true");
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
        must("sqlite3 \"$PROFD_DB\" 'SELECT %s FROM %s'", views[i][1], views[i][0]);
        must("sqlite3 \"$PROFD_DB\" '.schema %s' | grep 'CREATE VIEW %s AS *-- .'", views[i][0], views[i][0]);
    }
}
