/* Where time goes once an exception or a longjmp has left some calls. */
#include "tests/support/sandbox.h"

SANDBOXED(jumps);

#define CATCHING "\"$PROGRAMS/stacks/sleep_after_catch.cpp\""

/* Sleeps are never short, so each figure has a bound that no busy machine can break. */
static void assert_lander_sleeps(const char *program) {
    must("rm -f \"$PROFD_DB\"* && profctl record -- ./%s", program);
    assert_text(sql("SELECT leaver.total_ns >= 20e6, lander.total_ns - leaver.total_ns >= 100e6,"
                    " lander.wait_total_ns - leaver.wait_total_ns >= 90e6"
                    " FROM function_stats AS leaver, function_stats AS lander"
                    " WHERE leaver.function = 'leaver' AND lander.function = 'lander'"),
                "1|1|1");
}

Test(jumps, a_sleep_after_a_catch_is_the_catchers_waiting) {
    static const char *const compilers[] = {"g++", "clang++"};
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++) {
        must("%s -O2 " CATCHING " $(profctl flags --cc %s) -o catching", compilers[i], compilers[i]);
        assert_lander_sleeps("catching");
    }
}

Test(jumps, a_sleep_after_any_kind_of_longjmp_is_waiting_where_it_lands) {
    static const char *const kinds[] = {"-DJUMP=longjmp", "-DJUMP=_longjmp -O0", "-DJUMP=siglongjmp",
                                        "-D_FORTIFY_SOURCE=2"};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        build(i % 2 ? "clang" : "gcc", "stacks/sleep_after_jump.c", kinds[i]);
        assert_lander_sleeps("sleep_after_jump");
    }
}

Test(jumps, a_program_with_a_static_runtime_links_and_catches) {
    must("g++ -O2 -static-libstdc++ " CATCHING " $(profctl flags --cc g++) -o catching &&"
         " profctl record -- ./catching");
    assert_number(calls_of("leaver"), 1);
}

Test(jumps, plugins_catch_in_their_own_runtimes_and_a_c_program_finds_none) {
    must("gcc \"$PROGRAMS/stacks/plugin_host.c\" -o host && g++ -O2 -shared -fPIC " CATCHING " -o shared.so &&"
         " g++ -O2 -shared -fPIC -static-libstdc++ " CATCHING " -o own.so");
    must("profctl record -- ./host ./own.so ./shared.so && profctl record -- ./host ./shared.so ./own.so");
}
