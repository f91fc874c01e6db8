/* Debian's lcov is too old to check what lcov 2 does, so its rules of consistency are written out here. */
#include "tests/support/sandbox.h"

#include <stdio.h>

SANDBOXED(lcov);

enum { MOST_LINES = 20000 };
typedef enum { ABSENT, NOT_RUN, RUN } State;

typedef struct {
    State line, branches, function;
    int end; /* of the function */
} Line;

static void raise_state(State *state, bool has_run) { *state = MAX(*state, has_run ? RUN : NOT_RUN); }

static void check_file(const char *path, const Line *lines) {
    for (int at = 1; at < MOST_LINES; at++) {
        cr_assert(!lines[at].branches || lines[at].branches == lines[at].line, "%s:%d and its branches", path, at);
        if (!lines[at].function)
            continue;
        State body = lines[at].line;
        for (int next = at + 1; lines[at].end ? next <= lines[at].end : next < MOST_LINES && !lines[next].function;
             next++)
            body = MAX(body, lines[next].line);
        cr_assert(lines[at].function == body, "%s:%d and its function's lines", path, at);
    }
}

static int number_at(char **fields, int index) { return (int)g_ascii_strtoll(fields[index], NULL, 10); }

static const char *export_consistently(void) {
    const char *text = must("profctl export --format lcov"), *path = NULL;
    g_auto(GStrv) records = g_strsplit(text, "\n", -1);
    g_autofree Line *lines = g_new0(Line, MOST_LINES);
    int64_t line_records = 0;
    Line *function = lines;
    for (char **record = records; *record; record++) {
        g_auto(GStrv) fields = g_strsplit_set(*record, ":,", -1);
        if (g_str_equal(fields[0], "SF")) {
            path = *record;
        } else if (g_str_equal(fields[0], "FN")) {
            function = &lines[number_at(fields, 1)];
            function->end = number_at(fields, 2);
            raise_state(&function->function, false);
        } else if (g_str_equal(fields[0], "FNDA")) {
            raise_state(&function->function, !g_str_equal(fields[1], "0"));
        } else if (g_str_equal(fields[0], "BRDA")) {
            raise_state(&lines[number_at(fields, 1)].branches, fields[4][0] > '0');
        } else if (g_str_equal(fields[0], "DA")) {
            raise_state(&lines[number_at(fields, 1)].line, !g_str_equal(fields[2], "0"));
            line_records++;
        } else if (g_str_equal(fields[0], "end_of_record")) {
            check_file(path, lines);
            memset(lines, 0, MOST_LINES * sizeof *lines);
        }
    }
    cr_assert_gt(line_records, 0);
    assert_number(line_records,
                  sql_integer("SELECT count(*) FROM line_counts WHERE run_id = (SELECT max(id) FROM runs)"));
    return text;
}

static const char *record_and_export(const char *compiler, const char *arguments) {
    must("%s -w %s $(profctl flags --cc %s --blocks) -lm -o program && profctl record --no-sample ./program 1",
         compiler, arguments, compiler);
    return export_consistently();
}

static void check_cxx(const char *compiler) {
    assert_contains(record_and_export(compiler, "-O0 $PROGRAMS/blocks/containers.cpp"), "FNDA:1,main\n");
    record_and_export(compiler, "-O2 $PROGRAMS/blocks/containers.cpp");
    record_and_export(compiler, "-O2 $PROGRAMS/blocks/shapes.cpp");
    record_and_export(compiler, "-O2 $PROGRAMS/blocks/throwing.cpp");
}

Test(lcov, templates_and_inlined_functions_from_gxx_are_consistent) { check_cxx("g++"); }
Test(lcov, templates_and_inlined_functions_from_clang_are_consistent) { check_cxx("clang++"); }

#define DUKTAPE "-O0 -I/usr/share/duktape $PROGRAMS/workloads/js.c /usr/share/duktape/duktape.c"

Test(lcov, an_interpreter_from_gcc_is_consistent_and_has_its_inlined_functions) {
    assert_contains(record_and_export("gcc", DUKTAPE), "FNDA:2000,duk__compute_mod\n");
}

Test(lcov, an_interpreter_from_clang_is_consistent_with_all_its_branches) {
    record_and_export("clang", DUKTAPE);
    cr_assert_null(strstr(must("profctl export --format lcov 2>&1 >app.info"), "left out"));
}

Test(lcov, a_function_that_never_ran_ends_before_the_inlined_code_that_follows_it) {
    assert_contains(record_and_export("clang", "-O0 $PROGRAMS/blocks/inlined.c"), "FN:4,6,never\n");
}

Test(lcov, imported_counts_are_consistent) {
    must("profctl import $PROGRAMS/imports/prof.out");
    assert_contains(export_consistently(), "FNDA:4,twice\n");
    must("profctl import $PROGRAMS/imports/bb.out");
    assert_contains(export_consistently(), "FNDA:13,step\n");
}
