#include "tests/support/query_steps.h"

static void set_up(void) {
    sandbox_enter();
    build("gcc", "daemon/scripted.c", LINKED);
    must("profctl record --label a ./scripted work=5 --password=hunter2");
}

TestSuite(sharing, .init = set_up, .fini = sandbox_leave, .timeout = 240);

static const char *command_in_export(void) {
    return must("profctl export --format db -o out.db && sqlite3 out.db 'SELECT command FROM runs'");
}

Test(sharing, no_report_or_export_has_a_commands_arguments_in_its_bytes) {
    must("gcc -O0 $PROGRAMS/values/choices.c $(profctl flags --blocks) -o choices");
    must("profctl record --label b sh -c ./choices hunter2 && profctl record --label b sh -c ./choices hunter2");
    static const char *const commands[] = {"report",
                                           "report --run 1",
                                           "report --run 2,3",
                                           "report --diff a b",
                                           "export --format pprof",
                                           "export --format chrome",
                                           "export --format speedscope",
                                           "export --format speedscope --run 2,3",
                                           "export --format folded",
                                           "export --format callgrind",
                                           "export --format lcov",
                                           "export --format llvm-sample",
                                           "export --format db --run 1-3"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        must("profctl %s -o out && test -s out && gzip -cdf <out >bytes", commands[i]);
        cr_assert_eq(shell("grep -q hunter2 bytes").status, 1, "%s has the password", commands[i]);
    }
}

Test(sharing, the_program_is_named_and_its_arguments_come_on_request) {
    static const char *const commands[] = {"report", "report --diff a a", "export --format speedscope"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        assert_contains(must("profctl %s -o -", commands[i]), "/scripted\"");
        assert_contains(must("profctl %s --with-arguments -o -", commands[i]), "/scripted work=5 --password=hunter2\"");
    }
    assert_text(command_in_export(), "./scripted");
    must("profctl export --format db --with-arguments -o whole.db && profctl merge whole.db --db all.db");
    assert_text(must("sqlite3 all.db 'SELECT command FROM runs'"), "./scripted work=5 --password=hunter2");
}

Test(sharing, an_exported_database_has_no_arguments_of_any_process_unless_asked) {
    must("profctl record --heap sh -c './scripted work=5 --password=hunter3; true'");
    static const char *const views[] = {"process_commands", "process_heap"};
    must("profctl export --format db -o out.db && profctl export --format db --with-arguments -o whole.db");
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
        g_autofree char *query =
            g_strdup_printf("SELECT DISTINCT command FROM %s WHERE command GLOB './scripted*'", views[i]);
        assert_text(must("sqlite3 out.db \"%s\"", query), "./scripted");
        assert_text(must("sqlite3 whole.db \"%s\"", query), "./scripted work=5 --password=hunter3");
    }
    assert_number(shell("grep -q hunter3 out.db").status, 1);
}

Test(sharing, a_name_with_a_space_stays_whole_but_a_title_with_arguments_is_cut) {
    must("cp scripted 'my app' && profctl record './my app' \"it's hunter2\"");
    assert_text(command_in_export(), "./my app");
    must("profd start && bash -c 'exec -a \"server --url=db://me:hunter2@host/x\" ./scripted'");
    assert_text(command_in_export(), "server");
}

Test(sharing, an_exported_database_is_as_private_as_its_source) {
    must("umask 022 && touch old.db && profctl export --format db -o new.db && profctl export --format db -o old.db"
         " && profctl export --format db >piped.db");
    assert_text(must("stat -c %%a new.db old.db piped.db"), "600\n600\n600");
    must("umask 022 && chmod 640 profd.db && profctl export --format db -o group.db");
    assert_text(must("stat -c %%a group.db"), "640");
}
