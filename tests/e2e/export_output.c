#include "tests/support/query_steps.h"

#define EXPORT "export --format llvm-sample"

static void enter_with_a_run(void) {
    sandbox_enter();
    must("gcc $PROGRAMS/export/skewed.c $(profctl flags --blocks) -o skewed && profctl record --label first ./skewed");
    must("mkdir out && echo old >out/file");
}

TestSuite(export_output, .init = enter_with_a_run, .fini = sandbox_leave, .timeout = 240);

Test(export_output, a_file_is_replaced_through_its_link_and_keeps_its_privacy) {
    const char *expected = must("profctl " EXPORT);
    must("profctl record ./skewed 7 && chmod 600 out/file && ln -s out/file link");
    must("profctl " EXPORT " --run first -o link && test -L link");
    assert_text(must("cat out/file"), expected);
    assert_text(must("ls -A out && stat -c %%a out/file"), "file\n600");
    assert_text(must("profctl " EXPORT " --run 1 -o -"), expected);
    assert_text(must("mkfifo pipe; profctl " EXPORT " --run 1 -o pipe & cat pipe; wait $! && test -p pipe"), expected);
}

Test(export_output, a_failure_leaves_the_old_file_and_no_other) {
    /* Too large for the limit below, which SQLite's own files must fit. */
    edit_database("UPDATE functions SET name = printf('%.60000c', 'x') WHERE name = 'step'");
    Outcome outcome = shell("prlimit --fsize=40000 profctl " EXPORT " -o out/file");
    assert_number(outcome.status, 1);
    assert_contains(outcome.err, "File too large");
    edit_database("DELETE FROM counted_lines; DELETE FROM sampled_lines");
    assert_refused(EXPORT " -o out/file", 1, "no counts or samples");
    assert_text(must("ls -A out && cat out/file"), "file\nold");
}

Test(export_output, the_database_is_never_written_to) {
    const char *before = must("cksum <$PROFD_DB");
    must("ln -s $PROFD_DB soft && ln $PROFD_DB hard");
    static const char *const paths[] = {"$PROFD_DB", "$PROFD_DB-wal", "$PROFD_DB-shm",
                                        "soft",      "hard",          "$PROFD_DB-wal --db soft"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autofree char *command = g_strconcat(EXPORT " -o ", paths[i], NULL);
        assert_refused(command, 2, "is the database");
    }
    assert_text(must("cksum <$PROFD_DB"), before);
}

Test(export_output, mistakes_are_named) {
    assert_refused("export", 2, "give a --format");
    assert_refused("export --format svg", 2, "llvm-sample");
    assert_refused(EXPORT " file", 2, "a file with -o");
    assert_refused(EXPORT " --run 9", 1, "no run has the id");
    assert_refused(EXPORT " --time cpu", 2, "takes no --time");
    assert_refused(EXPORT " -o nowhere/file", 1, "No such file or directory");
    assert_refused(EXPORT " -o out", 1, "Is a directory");
    assert_refused(EXPORT " >/dev/full", 1, "cannot write");
}
