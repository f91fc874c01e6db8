#include "tests/support/query_steps.h"

SANDBOXED(capture);

#define SOURCES "$PROGRAMS/capture/"
#define ARGUMENTS SOURCES "arguments.c " SOURCES "hidden.c"

/* `captures` has spaces between them. */
static void record(const char *captures) {
    g_autoptr(GString) options = g_string_new(captures);
    g_string_replace(options, " ", "' --capture '", 0);
    must("profctl record --no-sample --capture '%s' -- ./program", options->str);
}

/* Of the latest run's first call of it, with P for an address. */
static const char *tags_of(const char *function) {
    return sql("SELECT group_concat(key || '=' || iif(value GLOB '0x????*', 'P', value), ' ') FROM json_each(("
               "SELECT tags FROM call_log WHERE function GLOB '%s' ORDER BY run_id DESC, start_ns LIMIT 1))",
               function);
}

static void check_arguments(const char *compiler) {
    must("%s -g " ARGUMENTS " -o program", compiler);
    record(
        "integers reals variadic reassigned descend structs structs@mixed.share structs@large.c structs@point.y "
        "structs@point.z structs@packed.i structs@result.c wide wide@fits.count wide@spilt.share wide@result.share "
        "fields@c->argv[1]->ptr fields@c->argv[1]->delta fields@c->argv[1]->code fields@c->argv[1]->grid[1][2] "
        "fields@c->argv[1]->rest fields@(*c->argv)->number fields@c->argv[0]->next->next->kind fields@hidden->secret "
        "strings@name strings strings@lengthy strings@at_edge strings@null strings@wild strings@*gone "
        "reshaped ignored foreign");
    assert_text(tags_of("integers"),
                "c=-5 s=65535 i=-70000 u=18446744073709551615 b=true mode=FAILED seventh=-7 eighth=9 result=-70001");
    assert_text(tags_of("reals"), "f=0.1 i=3 d=-2.5 missing=nan result=0.2");
    assert_text(tags_of("variadic"), "result=5 d=1.5 return=6");
    assert_text(tags_of("reassigned"), "n=10 m=20 result=0");
    assert_text(tags_of("structs"),
                "last=99 mixed.share=0.25 large.c=23 point.y=2.5 point.z=-4 packed.i=77 result.c=99");
    assert_text(tags_of("wide"), "i=4 d=5.5 a=6 b=7 last=51 fits.count=31 spilt.share=4.5 result.share=0.5");
    assert_text(
        tags_of("fields"),
        "c->argv[1]->ptr=key:1 c->argv[1]->delta=-33 c->argv[1]->code=abcd c->argv[1]->grid[1][2]=6 "
        "c->argv[1]->rest=tail (*c->argv)->number=42 c->argv[0]->next->next->kind=unreadable hidden->secret=1234");
    g_autofree char *start = g_strnfill(93, 'x');
    g_autofree char *strings = g_strdup_printf(
        "name=café lengthy=%s... at_edge=xxx null=unreadable wild=unreadable gone=P *gone=unreadable", start);
    assert_text(tags_of("strings"), strings);
    assert_text(tags_of("descend"), "depth=100 result=202");
    assert_text(sql("SELECT DISTINCT json_extract(tags, '$.result') - 2 * json_extract(tags, '$.depth') FROM call_log "
                    "WHERE function = 'descend'"),
                "2");
}

Test(capture, unoptimised_code_has_its_arguments_where_the_convention_puts_them) {
    check_arguments("gcc -O0");
    assert_text(tags_of("reshaped"), "unused=1 fixed=5 pointer=P size=10 result=11");
    assert_text(tags_of("foreign"), "a=unknown b=unknown");
    check_arguments("clang -O0");
    assert_text(tags_of("reshaped"), "unused=1 fixed=5 pointer=P size=10 result=11");
}

Test(capture, what_an_optimiser_has_dropped_is_unknown) {
    check_arguments("gcc -O2");
    assert_text(tags_of("reshaped"), "unused=unknown fixed=5 pointer=unknown size=10 result=11");
    assert_text(tags_of("ignored"), "n=7 result=unknown");
    assert_text(tags_of("foreign"), "a=1 b=2");
    check_arguments("clang -O2");
    assert_contains(tags_of("reshaped"), "unused=unknown fixed=5 ");
    assert_contains(tags_of("reshaped"), " size=10 result=11");
    assert_text(tags_of("ignored"), "n=7 result=unknown");
}

Test(capture, it_works_with_hooks_of_both_kinds) {
    check_arguments("gcc -O2 $(profctl flags --cc gcc)");
    check_arguments("clang -O2 -finstrument-functions");
}

Test(capture, classes_references_and_hidden_arguments_are_understood) {
    static const char *const compilers[] = {"g++ -O0", "g++ -O2", "clang++ -O0", "clang++ -O2"};
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++) {
        must("%s -g -std=c++17 " SOURCES "classes.cpp -o program", compilers[i]);
        record("Table::find Table::find@this->size Table::find@this->name Table::find@other.size Shared::Shared "
               "owners owners@owner.handle owners@view.text owners@result.handle");
        assert_text(tags_of("Table::find*"),
                    "this=P key=7 colour=blue other=P this->size=16 this->name=base other.size=32 result=10");
        assert_text(tags_of("Shared::Shared*"), "this=P seed=12");
        assert_text(tags_of("owners*"), "last=8 owner.handle=5 view.text=view result.handle=9");
    }
}

Test(capture, fortran_and_rust_have_their_arguments) {
    for (int level = 0; level <= 2; level += 2) {
        must("gfortran -g -O%d -fno-inline " SOURCES "dummies.f90 -o program", level);
        record("solve solve@weights[2]");
        assert_text(tags_of("solve"), "n=4 tolerance=0.5 steps=7 last=9 _label=3 weights[2]=2.0 result=23.0");
        must("/usr/bin/rustc -g -C opt-level=%d " SOURCES "slices.rs -o program", level);
        record("lookup lookup@key.length lookup@config.size");
        assert_text(tags_of("*lookup"), "count=-3 config=P share=0.5 key.length=5 config.size=4096 result=4097");
    }
}

Test(capture, explain_names_the_argument_that_sets_slow_calls_apart) {
    must("gcc -O2 -g " SOURCES "sizes.c -o program");
    record("store store@verb passes_on");
    const char *text = must("profctl explain store --limit 1");
    assert_contains(text, "all had size 4096; typical calls have 16.");
    assert_contains(text, "all had verb \"KEYS\"; typical calls have \"GET\".");
    cr_assert(!strstr(text, "had id") && !strstr(text, "had buffer"), "%s", text);
    assert_text(tags_of("passes_on"), "id=400"); /* it ends in a tail call */
}

Test(capture, without_debug_information_arguments_are_numbered) {
    must("gcc -O2 " SOURCES "sizes.c -o program");
    record("store store@(char*)arg4");
    const char *text = must("profctl explain store --limit 1");
    assert_contains(text, "all had arg3 4096; typical calls have 16.");
    assert_contains(text, "all had (char*)arg4 \"KEYS\"; typical calls have \"GET\".");
    cr_assert(!strstr(text, "had arg5") && !strstr(text, "had arg6"), "%s", text);
    assert_refused("record --capture store@size -- ./program", 2, "without debug information it has arg1, arg2");
}

Test(capture, a_mistake_is_told_with_what_there_is_before_the_program_starts) {
    static const char *const mistakes[][2] = {
        {"fields@client", "no argument 'client'; it has c, hidden"},
        {"fields@c->argv[0]->pointer",
         "'c->argv[0]' has no field 'pointer'; it has kind, delta, code, grid, next, rest, ptr, number"},
        {"fields@c->argc[1]", "'c->argc' is neither a pointer nor an array"},
        {"fields@c->argv[0]->grid[2][0]", "has the indexes 0 to 1"},
        {"fields@*c", "'*c' is a struct; add one of its fields"},
        {"fields@c->argv[x]", "needs a whole number of up to 32 bits at 'x]'"},
        {"fields@c->argv[0]->next->next->next->next->next->next->kind", "follows too many pointers"},
        {"wide@l", "long double is no integer"},
    };
    must("gcc -g " ARGUMENTS " -o program");
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        g_autofree char *command = g_strdup_printf("record --capture '%s' -- ./program", mistakes[i][0]);
        assert_refused(command, 2, mistakes[i][1]);
    }
}
