#include "tests/support/case.h"

#define LATEST "run_id = (SELECT max(id) FROM runs)"

/* The words after "// KEY: " on each line that has it, as a GStrv for each. */
static GPtrArray *header_lines(const char *text, const char *key) {
    g_autofree char *prefix = g_strdup_printf("// %s: ", key);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GPtrArray *found = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(*line, prefix))
            g_ptr_array_add(found, g_strsplit(*line + strlen(prefix), " ", -1));
    return found;
}

static bool has_counted_calls_without_stack(const char *stack) {
    return sql_integer("SELECT count(*) FROM stack_stats JOIN stacks AS s ON s.id = stack_id WHERE s." LATEST
                       " AND stack = '%s' AND s.calls IS NULL",
                       stack);
}

void case_check_counts(const char *name, const char *text) {
    static const struct {
        const char *key, *query;
    } kinds[] = {
        {"calls", "SELECT sum(calls) FROM function_stats WHERE " LATEST " AND function = '%s'"},
        {"edge", "SELECT sum(calls) FROM call_edges WHERE " LATEST " AND caller = '%s' AND callee = '%s'"},
        {"stack", "SELECT sum(calls) FROM stack_stats WHERE " LATEST " AND stack = '%s'"},
    };
    guint checked = 0;
    for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
        g_autoptr(GPtrArray) lines = header_lines(text, kinds[kind].key);
        for (guint i = 0; i < lines->len; i++, checked++) {
            char **words = lines->pdata[i];
            g_autofree char *line = g_strjoinv(" ", words);
            bool is_unknown = g_str_equal(kinds[kind].key, "stack") && has_counted_calls_without_stack(words[0]);
            if (is_unknown)
                continue;
            int64_t stored = sql_integer(kinds[kind].query, words[0], words[1]);
            cr_expect_eq(stored, g_ascii_strtoll(words[g_strv_length(words) - 1], NULL, 10), "%s: got %ld for %s: %s",
                         name, stored, kinds[kind].key, line);
        }
    }
    cr_assert(checked > 0, "%s states no counts", name);
}

static void build_case(const char *file, const char *text, const char *compiler, const char *flags, bool is_traced) {
    g_autoptr(GPtrArray) libraries = header_lines(text, "lib");
    for (guint i = 0; i < libraries->len; i++)
        must("name=%s; %s -O2 -g %s -shared -fPIC \"$PROGRAMS/cases/$name\" -o lib${name%%.c}.so",
             *(char **)libraries->pdata[i], compiler, is_traced ? flags : "-finstrument-functions");
    g_autoptr(GPtrArray) own_flags = header_lines(text, "flags");
    g_autoptr(GString) all_flags = g_string_new(flags);
    for (guint i = 0; i < own_flags->len; i++)
        for (char **flag = own_flags->pdata[i]; *flag; flag++)
            g_string_append_printf(all_flags, " %s", *flag);
    if (g_str_has_suffix(file, ".cpp"))
        compiler = g_str_equal(compiler, "gcc") ? "g++" : "clang++";
    g_autofree char *source = g_build_filename("cases", file, NULL);
    if (is_traced)
        must("%s -g \"$PROGRAMS/%s\" -o %.*s %s", compiler, source, (int)strcspn(file, "."), file, all_flags->str);
    else
        build(compiler, source, all_flags->str);
}

/* A function that would have had no hooks is left out. */
static const char *tracing_options(const char *file, const char *text) {
    return must("echo --trace %s $(sed -nE 's/^UNHOOKED [^(]*\\b(\\w+)\\(.*/--skip \\1/p' \"$PROGRAMS/cases/%s\")",
                strstr(text, "// lib:") ? "--trace=lib*_lib:*" : "", file);
}

static void check_text(const char *file, const char *text, const char *compiler, const char *flags, bool is_traced) {
    g_autofree char *name = g_strdup_printf("%s (%s %s)", file, compiler, flags);
    /* While a handler that has interrupted a hook waits for a core, that time can be read twice. */
    if (g_regex_match_simple("^(signals_nested|coroutines_(preempted|stepped)|fork_in_handler)", file, 0, 0))
        sandbox_skip_audit();
    build_case(file, text, compiler, flags, is_traced);
    Outcome outcome = shell("profctl record %s -- ./%.*s", is_traced ? tracing_options(file, text) : "",
                            (int)strcspn(file, "."), file);
    g_autoptr(GPtrArray) status = header_lines(text, "exit");
    cr_expect_eq(outcome.status, g_ascii_strtoll(*(char **)status->pdata[0], NULL, 10), "%s exited with %d:\n%s", name,
                 outcome.status, outcome.err);
    case_check_counts(name, text);
}

void case_check(const char *file, const char *compiler, const char *flags) {
    check_text(file, must("cat \"$PROGRAMS/cases/%s\"", file), compiler, flags, false);
}

static const char *text_without_inlined(const char *file) {
    return must("cd \"$PROGRAMS/cases\" &&"
                " { grep -oP '^(INLINED|.*always_inline).*?\\K\\w+(?=\\((?!\\())' %s || [ $? = 1 ]; } |"
                " sed -E 's,.*,^// (edge:|stack:|calls: & ),' | grep -Evf - %s",
                file, file);
}

void case_check_traced(const char *file, const char *compiler, const char *flags) {
    check_text(file, text_without_inlined(file), compiler, flags, true);
}

void case_check_as_recommended(const char *file, const char *compiler) {
    const char *flags = must("echo %s -fno-inline $(profctl flags --cc %s)",
                             g_str_equal(compiler, "gcc") ? "-fno-instrument-functions" : "", compiler);
    check_text(file, text_without_inlined(file), compiler, flags, false);
}
