/* Steps that the tests of sampling share. */
#pragma once

#include "tests/support/sandbox.h"

#define SCENES "\"$PROGRAMS/sampled/scenes.c\""

static inline void build_scenes(const char *compiler, const char *flags) {
    must("%s -O2 -g -pthread " SCENES " -o scenes %s", compiler, flags);
}

static inline int line_with(const char *text) {
    return (int)g_ascii_strtoll(must("grep -nF '%s' " SCENES, text), NULL, 10);
}

static inline int64_t column_of(const char *column, const char *function) {
    return sql_integer("SELECT sum(%s) FROM function_stats WHERE function = '%s'", column, function);
}

static inline int64_t cpu_of(const char *function) { return column_of("cpu_total_ns", function); }

/* Wide enough for a few hundred samples, and narrow enough to tell 75 from 50. */
static inline void assert_share(int64_t part, int64_t whole, double percent) {
    cr_assert_float_eq(100.0 * (double)part / (double)whole, percent, 12, "%ld of %ld is not %g%%", part, whole,
                       percent);
}

static inline void assert_no_child_exceeds_its_parent(void) {
    assert_text(sql("SELECT child.stack FROM stack_stats AS child JOIN stack_stats AS parent "
                    "ON parent.stack_id = child.parent_id WHERE child.total_ns > parent.total_ns"),
                "");
}

static inline void assert_selves_add_up(void) {
    int64_t roots = sql_integer("SELECT sum(total_ns) FROM stack_stats WHERE parent_id IS NULL");
    cr_assert_gt(roots, 0);
    assert_number(sql_integer("SELECT sum(self_ns) FROM stack_stats"), roots);
    assert_number(sql_integer("SELECT sum(self_ns) FROM function_stats"), roots);
    assert_number(sql_integer("SELECT sum(source_self_ns) FROM function_stats"), roots);
    assert_no_child_exceeds_its_parent();
}
