#include "tests/support/sandbox.h"

SANDBOXED(names);

#define FUNCTIONS "SELECT function, calls FROM function_stats WHERE calls ORDER BY 1, 2"
#define NESTING "leaf|1010\nmain|1\nmiddle|100\nouter|10"
#define SHORT_FILE "replace(file, '" TEST_SOURCE "/tests/programs/names/', '')"
#define OTHER_FILE "\"$PROGRAMS/names/other_file.c\""

static void check_overloads(const char *compiler) {
    build(compiler, "names/overloads.cpp", "");
    must("profctl record --no-sample -- ./overloads");
    assert_text(sql(FUNCTIONS), "main|1\nshapes::Square<int>::area() const|1\n"
                                "shapes::scale(double)|2\nshapes::scale(int)|1");
}

Test(names, overloads_from_gcc_are_demangled_and_apart) { check_overloads("g++"); }
Test(names, overloads_from_clang_are_demangled_and_apart) { check_overloads("clang++"); }

static void check_lines(void) {
    must("profctl record --no-sample -- ./lines");
    assert_text(sql("SELECT function, " SHORT_FILE ", line, calls FROM function_stats ORDER BY 2, 3"),
                "helper|lines.c|8|2\nfolded_in|lines.c|10|1\nmain|lines.c|15|1\n"
                "helper|other_file.c|4|5\nin_other_file|other_file.c|6|1");
    assert_text(sql("SELECT caller, callee, " SHORT_FILE ", line FROM call_edges WHERE caller NOT NULL ORDER BY 3, 4"),
                "folded_in|helper|lines.c|12\nmain|helper|lines.c|16\nmain|folded_in|lines.c|17\n"
                "main|in_other_file|lines.c|18\nin_other_file|helper|other_file.c|8");
}

static void check_lines_with(const char *compiler) {
    build(compiler, "names/lines.c", OTHER_FILE);
    check_lines();
}

Test(names, functions_and_call_sites_from_gcc_have_their_lines) { check_lines_with("gcc"); }
Test(names, functions_and_call_sites_from_clang_have_their_lines) { check_lines_with("clang"); }
Test(names, lines_survive_link_time_optimisation) { check_lines_with("gcc -flto"); }
Test(names, lines_are_read_from_compressed_dwarf_4) { check_lines_with("gcc -gdwarf-4 -gz"); }
Test(names, lines_are_read_from_split_dwarf) { check_lines_with("gcc -gsplit-dwarf"); }
Test(names, lines_need_no_build_id) { check_lines_with("gcc -Wl,--build-id=none"); }

Test(names, lines_are_read_from_a_separate_debug_file) {
    build("gcc", "names/lines.c", OTHER_FILE);
    must("objcopy --only-keep-debug lines lines.debug && strip lines && objcopy --add-gnu-debuglink=lines.debug lines");
    check_lines();
}

Test(names, a_shared_librarys_functions_have_its_name_as_their_module) {
    must("gcc -O2 -g -finstrument-functions -shared -fPIC " OTHER_FILE " -o libother.so");
    build("gcc", "names/lines.c", "-L. -lother -Wl,-rpath,.");
    check_lines();
    assert_text(sql("SELECT module, sum(calls) FROM function_stats GROUP BY 1"), "libother.so|6\nlines|4");
}

Test(names, plugins_that_link_the_shim_are_named_in_a_plain_executable) {
    must("for name in dlopen_reuse_a_lib dlopen_reuse_b_lib;"
         " do gcc -O2 -shared -fPIC \"$PROGRAMS/cases/$name.c\" $(profctl flags) -o lib$name.so || exit; done;"
         " gcc \"$PROGRAMS/cases/dlopen_reuse.c\" -o host");
    start_daemon("");
    must("./host && profctl sync");
    assert_text(sql(FUNCTIONS), "apple_run|2\napple_step|200\nberry_run|2\nberry_step|60");
}

Test(names, fortran_procedures_have_the_names_of_the_source) {
    build("gfortran", "names/solver.f90", "");
    assert_text(must("profctl record --no-sample -- ./solver"), "7");
    assert_text(sql("SELECT function, line, calls FROM function_stats WHERE function != 'main' ORDER BY 1"),
                "relax|3|7\nreport|9|1\nsimulate|14|1");
}

Test(names, a_stripped_function_is_its_module_and_offset) {
    build("gcc", "cases/nesting.c", "");
    const char *name = must("nm nesting | sed -n 's/^0*\\(.*\\) t leaf$/nesting+0x\\1/p'");
    must("strip nesting && profctl record --no-sample -- ./nesting");
    assert_text(sql("SELECT function FROM function_stats WHERE calls = 1010"), name);
}

static void rebuild_while_it_runs(const char *flags, bool daemon_comes_late) {
    build("gcc", "names/waits.c", flags);
    if (!daemon_comes_late)
        start_daemon("");
    int program = start("./waits");
    wait_until(g_file_test("running", G_FILE_TEST_EXISTS));
    g_autofree char *new_flags = g_strconcat("-DLATE=impostor ", flags, NULL);
    build("gcc", "names/waits.c", new_flags);
    if (daemon_comes_late)
        start_daemon("");
    must("profctl sync && touch go");
    assert_number(finish(program), 0);
    must("profctl sync");
    assert_text(sql("SELECT function, module FROM function_stats WHERE calls ORDER BY 1"), "late|waits\nmain|waits");
}

Test(names, a_binary_that_is_rebuilt_while_it_runs_keeps_its_names) { rebuild_while_it_runs(LINKED, false); }
Test(names, a_binary_that_is_rebuilt_before_profd_starts_keeps_its_names) { rebuild_while_it_runs(LINKED, true); }

Test(names, a_rebuilt_binary_without_a_build_id_keeps_its_names) {
    rebuild_while_it_runs("-Wl,--build-id=none " LINKED, true);
}

Test(names, a_process_in_other_mount_and_pid_namespaces_is_named) {
    if (shell("mkdir inside && unshare -Urmpf --mount-proc mount -t tmpfs none inside").status != 0)
        cr_skip_test("namespaces are forbidden here");
    build("gcc", "cases/nesting.c", "");
    must("cp /bin/true inside/nesting && profctl record --no-sample -- unshare -Urmpf --mount-proc "
         "sh -c 'mount -t tmpfs none inside && cp nesting inside && inside/nesting'");
    assert_text(sql(FUNCTIONS), NESTING);
}
