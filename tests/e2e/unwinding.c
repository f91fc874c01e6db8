/* Whole stacks through code that has no unwind tables, through large frames, and in 32-bit and musl programs. */
#include "tests/support/sampling_steps.h"

SANDBOXED(unwinding);

#define SAMPLED "\"$PROGRAMS\"/sampled/"
#define HOTTEST "SELECT stack FROM stack_stats ORDER BY cpu_self_ns DESC LIMIT 1"
/* Those with more than a stray sample, whose innermost function is one of `names`. */
#define STACKS_ENDING_IN(names)                                                     \
    "WITH wanted(name) AS (VALUES " names ") SELECT stack FROM stack_stats, wanted" \
    " WHERE substr(stack, -length(name) - 1) = ';' || name AND cpu_self_ns > 5e6 ORDER BY stack"

static void record(const char *command) { must("rm -f \"$PROFD_DB\"* && profctl record -- %s", command); }

Test(unwinding, assembly_without_tables_keeps_its_labels_and_all_its_callers) {
    const char *ways[] = {"-fomit-frame-pointer", "-fno-omit-frame-pointer"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        must("gcc -O2 %s " SAMPLED "no_tables.c -o no_tables", ways[i]);
        record("./no_tables");
        assert_text(sql(STACKS_ENDING_IN("('bare'), ('pushing'), ('jumping')")),
                    "main;caller;aligning;pushing\nmain;caller;bare\nmain;caller;jumping\nmain;caller;pushing");
    }
}

Test(unwinding, every_linkers_linkage_table_has_its_caller) {
    const char *linkers[] = {"bfd", "lld", "mold"};
    for (size_t i = 0; i < G_N_ELEMENTS(linkers); i++) {
        must("gcc -O2 -fno-builtin -fuse-ld=%s -Wl,-z,now " SAMPLED "no_tables.c -o no_tables", linkers[i]);
        record("./no_tables library");
        assert_text(sql(STACKS_ENDING_IN("('[plt]')")), "main;uses_library;[plt]");
    }
}

Test(unwinding, frame_pointers_lead_beyond_the_copy_of_the_stack) {
    must("gcc -O0 " SAMPLED "large_frames.c -o large_frames");
    record("./large_frames");
    assert_text(sql(HOTTEST), "main;outer;middle;with_buffer;burn");
    record("./large_frames in_a_thread");
    assert_text(sql(HOTTEST), "worker;outer;middle;with_buffer;burn");
}

Test(unwinding, beyond_the_copy_a_function_without_a_frame_pointer_cuts_the_stack_and_hides_no_caller) {
    must("gcc -O0 '-DGAP=__attribute__((optimize(\"O1\", \"omit-frame-pointer\")))' " SAMPLED
         "large_frames.c -o large_frames");
    record("./large_frames");
    assert_text(sql(HOTTEST), "[truncated];middle;with_buffer;burn");
}

static void check_scenes(const char *compiler) {
    build_scenes(compiler, "");
    if (shell("./scenes").status != 2)
        cr_skip_test("this kernel does not run such programs");
    record("./scenes family");
    assert_text(sql(STACKS_ENDING_IN("('leaf'), ('folded')")),
                "main;family;inlining;folded\nworker;ratio;heavy_caller;leaf\nworker;ratio;light_caller;leaf");
    record("./scenes handler");
    cr_assert(g_pattern_match_simple("main;handler;*;on_signal;ratio;heavy_caller;leaf", sql(HOTTEST)), "%s",
              sql(HOTTEST));
    record("./scenes mixed");
    assert_share(cpu_of("snprintf"), cpu_of("uses_libc"), 100);
    assert_share(cpu_of("mixed"), sql_integer("SELECT sum(cpu_self_ns) FROM function_stats"), 100);
}

Test(unwinding, a_32_bit_program_has_whole_stacks) { check_scenes("gcc -m32"); }
Test(unwinding, a_musl_program_has_whole_stacks) { check_scenes("musl-gcc"); }
Test(unwinding, a_static_musl_program_has_whole_stacks) { check_scenes("musl-gcc -static"); }
