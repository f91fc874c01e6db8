/* Runs the blocks of docs/recipes.md. */
#include "tests/support/sandbox.h"

SANDBOXED(recipes);

/* A block of shell is run. Any other is a file, named by the comment on its first line. */
static Outcome follow(const char *heading, const char *before) {
    must("cp $PROGRAMS/recipes/* . && awk -v wanted='## %s' '/^## / { inside = $0 == wanted } !inside { next }"
         " /^```./ { file = $0 == \"```sh\" ? \"recipe.sh\" : \"?\"; next } /^```/ { file = \"\" }"
         " file == \"?\" { file = $2 } file { print >file }' " TEST_SOURCE "/docs/recipes.md",
         heading);
    Outcome outcome = shell("%s bash -e recipe.sh", before);
    cr_assert_eq(outcome.status, 0, "%s\n%s", outcome.out, outcome.err);
    return outcome;
}

#define WORK_CALLS "SELECT sum(calls) FROM function_stats WHERE function GLOB 'work*'"

Test(recipes, a_project_as_it_is) {
    must("printf 'project(app C)\\nadd_executable(app app.c)\\n' >CMakeLists.txt");
    follow("Without editing the project", "");
    assert_text(sql(WORK_CALLS), "100");
}

Test(recipes, make) {
    follow("Make", "");
    assert_text(sql(WORK_CALLS), "100");
}

Test(recipes, cmake_also_with_lto_a_static_library_and_blocks) {
    follow("CMake", "");
    assert_text(sql(WORK_CALLS), "100");
    must("sed -i 's/app C/app C CXX/;"
         " s/^add_exe.*/add_library(all_of_it STATIC app.cpp)\\n"
         "add_executable(app empty.c)\\ntarget_link_libraries(app all_of_it)/;"
         " s/instrument(app)/instrument(all_of_it BLOCKS)/' CMakeLists.txt && touch empty.c"
         " && cmake -B build -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON && cmake --build build");
    start_daemon("");
    must("build/app && profctl sync");
    assert_text(sql(WORK_CALLS " AND run_id = 2"), "100");
    assert_text(sql("SELECT max(count) >= 100 FROM line_counts WHERE file GLOB '*/app.cpp'"), "1");
}

Test(recipes, meson) {
    follow("Meson", "");
    assert_text(sql(WORK_CALLS), "100");
}

Test(recipes, cpp_has_no_hooks_in_the_standard_library) {
    follow("C++", "");
    assert_text(sql("SELECT count(*), sum(calls) FROM function_stats WHERE calls"), "2|101");
}

Test(recipes, fortran) {
    follow("Fortran", "");
    assert_text(sql(WORK_CALLS), "100");
}

#define ANY_MACHINE                                                                                  \
    "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 " \
    "OMPI_MCA_btl=self,vader"
#define BY_LABEL(runs) \
    "SELECT label, calls FROM function_stats JOIN runs ON id = run_id WHERE function = 'work' AND " runs " ORDER BY 1"

Test(recipes, mpi_ranks_are_labelled) {
    follow("MPI", ANY_MACHINE);
    assert_text(sql(BY_LABEL("id <= 5")), "all|100\nrank 0|10\nrank 1|20\nrank 2|30\nrank 3|40");
    assert_text(sql("SELECT rank, calls FROM thread_stats WHERE run_id = 5 AND calls ORDER BY 1"),
                "0|11\n1|21\n2|31\n3|41");
    start_daemon("");
    must(ANY_MACHINE " mpirun -n 2 ./ranks && profctl sync");
    assert_text(sql(BY_LABEL("id > 5")), "rank 0|10\nrank 1|20");
}

Test(recipes, a_container) {
    if (shell("bwrap --unshare-all --ro-bind / / --proc /proc true").status)
        cr_skip_test("this machine does not allow namespaces");
    follow("Containers", "");
    assert_text(sql(WORK_CALLS), "100");
}

Test(recipes, the_gate_passes_the_same_work_and_fails_more) {
    follow("A gate in CI", "");
    assert_number(
        shell("CALLS=130 profctl record --label more ./app && tail -1 recipe.sh | sed s/change/more/ | sh").status, 3);
}
