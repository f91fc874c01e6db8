/* Writes down batches and hooks' measurements, in milliseconds, and reads back what a run makes of them. */
#pragma once

#include "daemon/attribute/frames.h"

#include <criterion/criterion.h>

enum { MS = 1000000 };

static inline StateTimes in_ms(int64_t running, int64_t blocked, int64_t preempted) {
    return (StateTimes){running * MS, blocked * MS, preempted * MS};
}

static int by_text(const void *one, const void *other) { return strcmp(*(char *const *)one, *(char *const *)other); }

/* A line for each stack with self time: its functions, and its running, blocked and preempted milliseconds. */
static inline void assert_stacks(const Run *run, const char *expected) {
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < run->changed.stacks->len; i++) {
        const RunStack *stack = run->changed.stacks->pdata[i];
        Totals own = stack->row.unstored;
        GString *line = g_string_new(NULL);
        g_string_printf(line, " %g %g %g", (double)(own.self_ns - own.wait_self_ns) / MS,
                        (double)(own.wait_self_ns - own.preempted_self_ns) / MS, (double)own.preempted_self_ns / MS);
        for (const RunStack *step = stack; step; step = step->parent)
            g_string_prepend(g_string_prepend(line, step->function ? step->function->name : "[truncated]"),
                             step->parent ? ";" : "");
        if (own.self_ns)
            g_ptr_array_add(lines, g_strdup(line->str));
        g_string_free(line, TRUE);
    }
    g_ptr_array_sort(lines, by_text);
    g_ptr_array_add(lines, NULL);
    g_autofree char *actual = g_strjoinv("\n", (char **)lines->pdata);
    cr_assert(g_str_equal(actual, expected), "got:\n%s\nwanted:\n%s", actual, expected);
}
