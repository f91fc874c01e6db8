#include "client/profctl/analysis/caveats.h"
#include "client/profctl/analysis/lookup.h"
#include "client/profctl/analysis/run_choice.h"
#include "client/profctl/analysis/storage.h"
#include "client/profctl/verbs/common/command.h"
#include "client/profctl/verbs/explain/explain.sql.h"
#include "client/profctl/verbs/explain/print.h"
#include "client/profctl/verbs/verbs.h"
#include "schema/common/option.h"

enum { DEFAULT_LIMIT = 5, MOST_NAMESAKES = 4 };

static bool parse_limit(const char *text, unsigned *limit, GError **error) {
    int64_t number = DEFAULT_LIMIT;
    if (!option_limit("--limit", text, "causes", &number, error))
        return false;
    *limit = number ? (unsigned)MIN(number, G_MAXUINT) : G_MAXUINT;
    return true;
}

static bool explain(Database *database, int64_t run, const char *name, unsigned limit, Format format, GError **error) {
    g_autoptr(GArray) ids = name ? lookup_function(database, run, name, error) : NULL;
    if (name && !ids)
        return false;
    g_autoptr(Program) program = program_read(database, run);
    g_autoptr(GArray) findings = g_array_new(FALSE, FALSE, sizeof(Finding));
    if (!ids)
        findings_of_run(program, limit, findings);
    else
        findings_of_window(program, program_function(program, g_array_index(ids, int64_t, 0)), limit, findings);
    for (guint i = 0; ids && i < MIN(ids->len, MOST_NAMESAKES); i++)
        findings_of_function(program, program_function(program, g_array_index(ids, int64_t, i)), limit, findings);
    if (!database_check(database, error))
        return false;
    findings_print(program, findings, format);
    g_autoptr(GString) remarks = g_string_new(NULL);
    if (ids && ids->len > 1)
        g_string_append_printf(remarks, "; %u of the %u functions of that name, those with the most time first",
                               MIN(ids->len, MOST_NAMESAKES), ids->len);
    caveats_add(database, run, false, remarks);
    if (remarks->len || run == RUN_SUM)
        remark("%s%s", run_name(database, run), remarks->str);
    return database_check(database, error);
}

int verb_explain(int argc, char **argv, GError **error) {
    g_auto(RunChoice) choice = {0};
    g_autofree char *limit_text = NULL;
    g_autofree char *format_name = NULL;
    const GOptionEntry options[] = {
        RUN_CHOICE_OPTIONS(&choice),
        RUN_CHOICE_WINDOW_OPTIONS(&choice),
        {"limit", 0, 0, G_OPTION_ARG_STRING, &limit_text, "At most N causes; 0 for all (default: 5)", "N"},
        {"format", 0, 0, G_OPTION_ARG_STRING, &format_name, "CSV and JSON have a row for each finding",
         "table|csv|json"},
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {
        .synopsis = "[FUNCTION]",
        .summary = "Says why a function's slow calls took longer than its typical ones.\n"
                   "Without FUNCTION, tells the run's stalls, where its work went, and memory that keeps growing.\n"
                   "Over a time window, it also names what rose against the time before.",
        .options = options};
    g_auto(Settings) settings = {0};
    Format format;
    unsigned limit = 0;
    if (!command_parse(&usage, &argc, &argv, &settings, error) || !format_parse(format_name, &format, error) ||
        !parse_limit(limit_text, &limit, error))
        return 1;
    if (argc > 2)
        return !fail_usage(error, "give one function at most, in quotes if its name has spaces");
    g_autoptr(Database) database = storage_open(&settings, false, error);
    if (!database)
        return 1;
    database_run_script(database, sql_begin);
    int64_t run = run_choice_open(&choice, database, error);
    return !(run && explain(database, run, argc > 1 ? argv[1] : NULL, limit, format, error));
}
