#include "tests/support/sandbox.h"

SANDBOXED(flags);

Test(flags, a_c_program_is_counted_however_it_is_built) {
    static const char *const builds[] = {
        "gcc $source $(profctl flags)",
        "gcc -flto $source $(profctl flags --cc gcc)",
        "gcc $(profctl flags) $source",
        "clang $source $(profctl flags --cc clang)",
        "clang -Werror -c $source $(profctl flags --cc clang) && clang nesting.o $(profctl flags --cc clang)",
        "gcc -static-pie $source $(profctl flags --cc gcc)",
        "clang -static-pie $source $(profctl flags)",
        "gcc -static $source $(profctl flags --cc gcc)",
        "gcc -fuse-ld=mold $source $(profctl flags --cc gcc)",
        "gcc -fuse-ld=lld -static-pie $source $(profctl flags --cc gcc)",
        "gcc -static-pie $source $(pkg-config --cflags --libs profshim)",
        "gcc -flto $source $(pkg-config --cflags --libs profshim)",
    };
    g_setenv("PKG_CONFIG_PATH", TEST_PREFIX "/lib/pkgconfig", TRUE);
    g_setenv("source", "nesting.c", TRUE);
    must("cp \"$PROGRAMS/cases/nesting.c\" .");
    start_daemon("");
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
        must("%s -O2 && ./a.out && profctl sync", builds[i]);
        assert_number(calls_of("leaf"), 1010 * (int64_t)(i + 1));
    }
}

Test(flags, cpp_has_its_overloads_apart_and_no_standard_library) {
    must("g++ -O2 \"$PROGRAMS/usage/overloads.cpp\" $(profctl flags --cc g++ --inlined) && profctl record --no-sample "
         "./a.out");
    assert_text(sql("SELECT function, calls FROM function_stats ORDER BY 1"),
                "main|1\nshapes::grow(double)|1\nshapes::grow(int)|3");
}

Test(flags, clang_links_cpp20_with_hooks_on_inlined_functions) {
    g_setenv("PKG_CONFIG_PATH", TEST_PREFIX "/lib/pkgconfig", TRUE);
    static const char *const flags[] = {"profctl flags", "profctl flags --cc clang++ --inlined",
                                        "pkg-config --cflags --libs profshim"};
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        must("clang++ -std=c++20 \"$PROGRAMS/harm/cxx20_string.cpp\" $(%s) && profctl record ./a.out", flags[i]);
    assert_number(calls_of("main"), G_N_ELEMENTS(flags));
}

Test(flags, fortran_is_counted) {
    must("gfortran -O2 \"$PROGRAMS/usage/squares.f90\" $(profctl flags --cc gfortran --inlined)");
    assert_text(must("profctl record --no-sample ./a.out"), "140");
    assert_text(sql("SELECT calls FROM function_stats WHERE function LIKE 'add_square%%'"), "7");
}

Test(flags, an_unknown_compiler_is_an_error) {
    Outcome outcome = shell("profctl flags --cc no-such-compiler");
    assert_number(outcome.status, 1);
    assert_text(outcome.out, "");
}
