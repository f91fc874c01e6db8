#include "tests/support/query_steps.h"

SANDBOXED(tags);

#define TAGS "SELECT run_id, name, value FROM run_tags ORDER BY 1, 2"

Test(tags, a_flag_comes_before_the_environment_and_that_before_the_settings_file) {
    must("mkdir -p $XDG_CONFIG_HOME/profd && printf '[profd]\\r\\ntags = a=file, b=file, c=file\\r\\n' "
         ">$XDG_CONFIG_HOME/profd/profd.conf");
    must("PROFD_TAGS=b=variable,c=variable profctl record --no-sample --tag \"c=x' = y\" true");
    build_values();
    start_daemon("");
    must("PMI_RANK=7 PROFD_TAGS='b=linked,wrong' ./values && PROFD_TAGS=a=whole,b=%0600d ./values && profctl sync", 0);
    assert_text(sql(TAGS), "1|a|file\n1|b|variable\n1|c|x' = y\n2|a|file\n2|b|linked\n2|c|file\n2|rank|7\n"
                           "3|a|whole\n3|b|file\n3|c|file");
    assert_contains(must("cat profd.log"), "'wrong' is no tag");
    assert_refused("record --tag version true", 2, "'version' is no tag");
    assert_refused("record --tag host=x true", 2, "another name than 'host'");
    assert_refused("record --tag a=$(printf %0600d 0) true", 2, "511 bytes");
    must("profctl delete 2 3");
    assert_text(sql("SELECT count(*) FROM run_tags"), "3");
}

Test(tags, runs_are_chosen_and_compared_by_tag_and_host) {
    build_values();
    must(
        "for tags in v=1.4,site=x v=1.4 v=1.5,site=x site=y; do profctl record --no-sample --tag $tags ./values; done");
    edit_database("UPDATE run_records SET host = iif(id = 4, 'odd', 'node' || id);"
                  "UPDATE functions SET self_ns = run_id * 10 WHERE name = 'serve'");
    assert_text(csv("runs --tag v=1.4", "1"), "1\n2");
    assert_text(csv("runs --tag 'v=1.*' --tag site=x", "1"), "1\n3");
    assert_text(csv("runs --run $(sqlite3 \"$PROFD_DB\" 'SELECT uuid FROM runs WHERE id = 2')", "1"), "2");
    assert_text(csv("top functions --match serve --tag 'host=node*' --run 2-4", "7,9"), "200,50");
    assert_text(csv("top functions --match serve --by host", "7-12"), "10,25,40,1.6,node1,odd");
    assert_text(csv("top functions --match serve --by v --sort calls", "7-12"), "100,150.0,200,1.33,1.5,1.4");
    assert_contains(remarks("stacks --by v"), "left out, for having no v: 1 run; each figure is a sum");
    assert_refused("query stacks --tag v=2", 1, "no run has v=2");
    assert_refused("query stacks --by colour", 1, "the sum of runs 1-4 has no colour");
    assert_refused("query locks --by host", 2, "takes no --by");
}

Test(tags, imported_amounts_are_compared_too) {
    must("echo 'a;b 5' >one && echo 'a;b 8' >two && profctl import one && profctl import two");
    edit_database("UPDATE run_records SET host = 'node' || id");
    assert_text(csv("top functions --match b --by host", "7-12"), "5,6.5,8,1.23,node1,node2");
    assert_text(csv("stacks --match b --by host", "4-6"), "5,6.5,8");
}

Test(tags, diff_takes_tags_and_every_verb_takes_a_uuid) {
    build_values();
    must("profctl record --no-sample --tag v=1 ./values");
    must("profctl record --no-sample --tag v=2 sh -c './values; ./values'");
    must("profctl record --no-sample --tag v=2 --label v=3 sh -c './values; ./values; ./values'");
    g_setenv("UUID", sql("SELECT uuid FROM runs WHERE id = 2"), TRUE);
#define CALLS_IN(sides) \
    must("profctl diff " sides " --metric calls --match serve --format csv | sed 1d | cut -d, -f4,5")
    assert_text(CALLS_IN("v=1 v=2"), "100,250");
    assert_text(CALLS_IN("$UUID v=3"), "200,300");
    assert_refused("diff v=1 v=4", 1, "no run has v=4");
    assert_text(must("profctl sql --run $UUID 'SELECT :run AS id' --format csv"), "id\n2");
    assert_text(must("profctl delete $UUID"), "deleted run 2");
}

#define MPIRUN "mpirun --allow-run-as-root --oversubscribe --mca btl self,vader -n 4"

Test(tags, four_mpi_ranks_show_their_imbalance_as_four_runs_or_as_one) {
    must("mpicc -O2 $PROGRAMS/fleet/uneven.c $(profctl flags) -o uneven");
    must(MPIRUN " profctl record --no-sample --tag job=inside ./uneven");
    must("profctl record --tag job=outside " MPIRUN " ./uneven");
    const char *expected = "solve,10,25.0,40,1.6,0,3\nmain,1,1.0,1,1.0,0,0\nreport,0,0.25,1,4.0,1,0";
    assert_text(csv("top functions --tag job=inside --by rank --sort calls", "3,7-12"), expected);
    assert_text(csv("top functions --tag job=outside --by rank --sort calls", "3,7-12"), expected);
    assert_text(csv("stacks --by rank --sort calls --limit 1", "3-6"), "\"main;solve\",20,50.0,80");
    assert_text(csv("top functions --run 'rank 2' --match solve", "7"), "30");
}
