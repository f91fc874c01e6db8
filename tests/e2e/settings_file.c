#include "tests/support/sandbox.h"

SANDBOXED(settings_file);

static void write_settings(const char *text) {
    must("mkdir -p config/profd");
    cr_assert(g_file_set_contents("config/profd/profd.conf", text, -1, NULL));
}

Test(settings_file, flags_come_first_then_the_environment_then_the_file) {
    write_settings("\uFEFF# mine\r\n[profd]\r\ndb = ~/from file.db \r\nsize-cap = 1.5 GB\r\n");
    must("profctl record --db flag.db true && test -e flag.db && ! test -e profd.db");
    must("profctl record true && test -e profd.db && ! test -e home");
    g_unsetenv("PROFD_DB");
    must("profctl record true && test -e 'home/from file.db'");
    assert_contains(must("profctl prune | tr -cd ' -~' | tr -d ' ?'"), "cap1.5GB");
    assert_contains(must("profctl prune --size-cap 20MB | tr -cd ' -~' | tr -d ' ?'"), "cap20.0MB");
}

Test(settings_file, what_could_be_misread_is_refused_with_its_cause) {
    static const char *const rows[][2] = {
        {"size-cap=1GB\n", "[profd] line"},
        {"[profiler]\n", "unknown group"},
        {"[profd]\nsizecap=1GB\n", "unknown setting"},
        {"[profd]\nsize-cap[de]=1GB\n", "unknown setting"},
        {"[profd]\nsize-cap=1,5GB\n", "not a size"},
        {"[profd]\nsize-cap=500\n", "out of range"},
        {"[profd]\nrate=-1\n", "0 for no sampling"},
        {"[profd]\nsize-cap=1GB\nsize-cap=2GB\n", "set twice"},
        {"[profd]\ndb=\"~/a.db\"\n", "without quotes"},
        {"[profd]\ndb=~/a.db # mine\n", "a line of its own"},
        {"[profd]\ndb=~/caf\xe9.db\n", "UTF-8"},
        {"# mine\r[profd]\rsize-cap=2\r", "out of range"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        write_settings(rows[i][0]);
        Outcome outcome = shell("profctl query runs");
        assert_contains(outcome.err, "profd.conf");
        assert_contains(outcome.err, rows[i][1]);
    }
}
