/* The names of sampled functions, in other languages and in files that say little about themselves. */
#include "tests/support/sampling_steps.h"

SANDBOXED(sampled_names);

#define NAMES "\"$PROGRAMS\"/names/"
#define HOTTEST "SELECT stack FROM stack_stats ORDER BY cpu_self_ns DESC LIMIT 1"

static void check_rust(const char *flags, const char *method) {
    must("/usr/bin/rustc -O -g %s " NAMES "traits.rs && profctl record -- ./traits", flags);
    assert_text(sql("SELECT substr(stack, instr(stack, 'traits::main')) FROM (" HOTTEST ")"),
                g_strdup_printf("traits::main;traits::cold::run;%s;traits::cold::spin", method));
    assert_contains(must("profctl query callers Job::go"), "traits::cold::run");
}

Test(sampled_names, rusts_first_mangling_is_read_without_its_hashes) {
    check_rust("", "<traits::Job<T> as traits::Work>::go");
}

Test(sampled_names, rusts_second_mangling_is_read) {
    check_rust("-C symbol-mangling-version=v0", "<traits::Job<u32> as traits::Work>::go");
}

/* Go takes many seconds to fill a cache of its own, so the tests share one. */
static void record_go(const char *flags, const char *source) {
    must("rm -f \"$PROFD_DB\"*; GOCACHE=" TEST_PREFIX "/../go-cache go build %s -o program " NAMES "%s"
         " && profctl record -- ./program",
         flags, source);
}

Test(sampled_names, go_has_whole_stacks_with_inlined_calls_and_lines_however_it_is_linked) {
    const char *ways[] = {"", "-ldflags='-s -w'", "-buildmode=pie -ldflags='-s -w'"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        record_go(ways[i], "methods.go");
        assert_text(sql(HOTTEST), "runtime.main;main.main;main.serve;main.(*server).handle;main.spin");
        assert_text(sql("SELECT line FROM call_edges WHERE callee = 'main.spin' AND file LIKE '%%/methods.go'"), "14");
        assert_contains(must("profctl query callers 'main.(*server).handle'"), "main.serve");
    }
}

Test(sampled_names, a_stack_leads_from_c_back_into_stripped_go) {
    record_go("-buildmode=pie -ldflags='-s -w -extldflags=-fuse-ld=lld'", "calls_c.go");
    assert_contains(sql(HOTTEST), "runtime.main;main.main;main.cross;main._Cfunc_in_c;");
}

static void check_inlined(const char *flags) {
    must("g++ -O2 -g %s " NAMES "inlined.cpp -o inlined && profctl record -- ./inlined", flags);
    assert_text(sql("SELECT function FROM function_stats WHERE file LIKE '%%/inlined.cpp' ORDER BY line"),
                "(anonymous namespace)::Reader::run()\n"
                "(anonymous namespace)::Writer::run(char const*, unsigned long) const\n"
                "(anonymous namespace)::Writer::run((anonymous namespace)::Reader&)\n"
                "void (anonymous namespace)::both<long>(long)\n"
                "main\n"
                "main::{lambda()#1}::operator()() const\n"
                "main::{lambda(int)#2}::operator()(int) const");
    assert_contains(must("profctl query callers Reader::run"), "main");
}

Test(sampled_names, inlined_lambdas_and_methods_have_their_scopes_and_a_row_each) { check_inlined(""); }
Test(sampled_names, inlined_scopes_survive_link_time_optimisation) { check_inlined("-flto"); }
Test(sampled_names, inlined_scopes_are_read_from_split_dwarf) { check_inlined("-gsplit-dwarf"); }

static void check_debug_information(const char *compiler, const char *then) {
    must("rm -f \"$PROFD_DB\"* *.dw? && %s -O2 -g -c " NAMES "other_file.c " NAMES "folded.c &&"
         " gcc other_file.o folded.o -o folded && %s && profctl record -- ./folded",
         compiler, then);
    assert_text(sql(HOTTEST), "main;host;folded");
    assert_text(sql("SELECT callee, line FROM call_edges WHERE file LIKE '%%/folded.c' AND callee IN ('host', 'folded')"
                    " ORDER BY line"),
                "folded|8\nhost|14");
}

Test(sampled_names, split_debug_information_is_read_from_its_files_or_from_a_package) {
    check_debug_information("clang -gsplit-dwarf", "true");
    check_debug_information("gcc -gsplit-dwarf", "objcopy --compress-debug-sections=zlib-gnu folded.dwo");
    check_debug_information("clang -gsplit-dwarf", "llvm-dwp -e folded -o folded.dwp && rm *.dwo");
    check_debug_information("gcc -gsplit-dwarf -gdwarf-4", "dwp -e folded && rm *.dwo");
}

#define ZSTD "objcopy --compress-debug-sections=zstd "

Test(sampled_names, debug_information_that_zstd_compressed_is_read_wherever_it_lies) {
    if (shell(ZSTD "/bin/true copy").status != 0)
        cr_skip_test("this objcopy does not know zstd");
    check_debug_information("gcc", ZSTD "folded");
    check_debug_information("gcc", ZSTD "--only-keep-debug folded folded.debug && strip folded &&"
                                        " objcopy --add-gnu-debuglink=folded.debug folded");
    check_debug_information("gcc -gsplit-dwarf", ZSTD "folded && " ZSTD "folded.dwo");
}

static void check_stripped(const char *compiler) {
    build_scenes(compiler, "-static");
    const char *calls = must("for name in ratio heavy_caller leaf; do"
                             " nm scenes | sed -n \"s/^0*\\(.*\\) [tT] $name\\$/;scenes+0x\\1/p\"; done | tr -d '\\n'");
    must("strip scenes && profctl record -- ./scenes ratio");
    const char *hottest = sql(HOTTEST);
    cr_assert(g_str_has_suffix(hottest, calls) && g_str_has_prefix(hottest, "scenes+0x"), "%s", hottest);
}

Test(sampled_names, a_stripped_static_program_has_a_row_for_each_function) {
    check_stripped("gcc -Wl,--no-eh-frame-hdr");
}

Test(sampled_names, a_stripped_program_without_unwind_tables_has_a_row_for_each_function) {
    check_stripped("musl-gcc -fno-asynchronous-unwind-tables");
}

Test(sampled_names, a_map_that_is_written_at_exit_names_the_earlier_samples_too) {
    must("gcc -O2 " NAMES "late_map.c -o late_map");
    start_daemon("");
    int recorder = start("profctl record -- ./late_map >map 2>summary");
    wait_until(g_file_test("running", G_FILE_TEST_EXISTS));
    must("profctl sync && touch go");
    assert_number(finish(recorder), 0);
    must("rm $(cat map)");
    assert_text(sql("SELECT function FROM function_stats WHERE module IN ('[jit]', '[unknown]') AND cpu_self_ns > 5e6"),
                "named at exit");
    assert_text(sql(HOTTEST), "main;named at exit");
}
