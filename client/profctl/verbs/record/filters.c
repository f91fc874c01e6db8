#include "client/profctl/verbs/record/filters.h"

#include "schema/common/text_file.h"

#include <string.h>

enum { LARGEST_FILE = 1 << 20 };

GOptionEntry *filters_options(Filters *filters) {
    GOptionEntry entries[] = {
        {"only", 0, 0, G_OPTION_ARG_STRING_ARRAY, &filters->patterns[WIRE_RULE_ONLY],
         "Record only these functions: a glob or FILE:GLOB. May be repeated", "PATTERN"},
        {"under", 0, 0, G_OPTION_ARG_STRING_ARRAY, &filters->patterns[WIRE_RULE_UNDER],
         "The same, with all that they call", "PATTERN"},
        {"skip", 0, 0, G_OPTION_ARG_STRING_ARRAY, &filters->patterns[WIRE_RULE_SKIP],
         "Leave these out; their time counts as their callers'", "PATTERN"},
        {"keep-all", 0, 0, G_OPTION_ARG_STRING_ARRAY, &filters->patterns[WIRE_RULE_KEEP_ALL],
         "Keep every call of these, or with no pattern of all that are recorded", "[PATTERN]"},
        {"filter-file", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &filters->files,
         "Read such rules, one to a line, as in 'skip util.c:*'", "FILE"},
        {"count-only", 0, 0, G_OPTION_ARG_NONE, &filters->counts_only,
         "Count calls, but read no clock and take no sample", NULL},
        {"paused", 0, 0, G_OPTION_ARG_NONE, &filters->starts_paused, "Count nothing until the program is resumed",
         NULL},
        {"trace-blocks", 0, 0, G_OPTION_ARG_NONE, &filters->traces_blocks,
         "Keep each thread's last 65,536 blocks; see 'profctl flags --blocks'", NULL},
        G_OPTION_ENTRY_NULL,
    };
    return g_memdup2(entries, sizeof entries);
}

static bool add_rule(WireRun *run, WireRuleAction action, const char *pattern, GError **error) {
    if (!*pattern || strpbrk(pattern, "\r\n"))
        return fail_usage(error, "'%s' needs a pattern on one line, such as 'parse_*' or 'util.c:*'",
                          wire_rule_names[action]);
    g_autofree char *line = g_strdup_printf("%s %s\n", wire_rule_names[action], pattern);
    if (g_strlcat(run->rules, line, sizeof run->rules) >= sizeof run->rules)
        return fail_usage(error, "the rules may have %zu bytes in all; use * to join some", sizeof run->rules - 1);
    run->recorder.modes |= WIRE_MODE_FILTERED | (action == WIRE_RULE_KEEP_ALL ? WIRE_MODE_KEEP_ALL : 0);
    return true;
}

/* A line is written as the option is, with or without its dashes. A pattern alone is `only`, and after - it is `skip`.
 */
static bool add_line(WireRun *run, char *line, GError **error) {
    char *word = g_str_has_prefix(line, "--") ? line + 2 : line;
    size_t length = strcspn(word, " \t=");
    for (WireRuleAction action = 0; action < WIRE_RULE_ACTIONS; action++) {
        if (length != strlen(wire_rule_names[action]) || strncmp(word, wire_rule_names[action], length) != 0)
            continue;
        char *pattern = g_strchug(word + length + (word[length] != '\0'));
        g_autofree char *unquoted = *pattern && strchr("'\"", *pattern) ? g_shell_unquote(pattern, NULL) : NULL;
        return add_rule(run, action,
                        unquoted                                    ? unquoted
                        : !*pattern && action == WIRE_RULE_KEEP_ALL ? "*"
                                                                    : pattern,
                        error);
    }
    if (word != line || (g_ascii_isspace(word[length]) && !strpbrk(line, "(<:") && !g_str_has_prefix(line, "- ")))
        return fail(error, "'%s' is no rule; begin it with only, under, skip or keep-all", line);
    return *line == '-' ? add_rule(run, WIRE_RULE_SKIP, g_strchug(line + 1), error)
                        : add_rule(run, WIRE_RULE_ONLY, line, error);
}

static bool add_file(WireRun *run, const char *path, GError **error) {
    g_autofree char *text = text_file_read(path, LARGEST_FILE, error);
    if (!text)
        return false;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (int i = 0; lines[i]; i++) {
        char *comment = strstr(g_strdelimit(lines[i], "\t", ' '), " #");
        if (comment)
            *comment = '\0';
        char *line = g_strstrip(lines[i]);
        if (*line && *line != '#' && !add_line(run, line, error)) {
            g_prefix_error(error, "%s, line %d: ", path, i + 1);
            return false;
        }
    }
    return true;
}

bool filters_apply(const Filters *filters, WireRun *run, GError **error) {
    for (WireRuleAction action = 0; action < WIRE_RULE_ACTIONS; action++)
        for (char **pattern = filters->patterns[action]; pattern && *pattern; pattern++)
            if (!add_rule(run, action, *pattern, error))
                return false;
    for (char **path = filters->files; path && *path; path++)
        if (!add_file(run, *path, error))
            return false;
    if (filters->counts_only && (run->recorder.modes & WIRE_MODE_KEEP_ALL))
        return fail_usage(error, "--count-only reads no clock, so there are no calls for --keep-all to keep");
    run->recorder.modes |= (filters->counts_only ? WIRE_MODE_COUNT_ONLY : 0) |
                           (filters->starts_paused ? WIRE_MODE_PAUSED : 0) |
                           (filters->traces_blocks ? WIRE_MODE_TRACE_BLOCKS : 0);
    return true;
}

void filters_clear(Filters *filters) {
    for (WireRuleAction action = 0; action < WIRE_RULE_ACTIONS; action++)
        g_strfreev(filters->patterns[action]);
    g_strfreev(filters->files);
}
