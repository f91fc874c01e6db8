#include "client/profctl/analysis/caveats.h"
#include "client/profctl/analysis/storage.h"
#include "client/profctl/output/render.h"
#include "client/profctl/verbs/common/command.h"
#include "client/profctl/verbs/common/print_rows.h"
#include "client/profctl/verbs/show/print.h"
#include "client/profctl/verbs/show/show.sql.h"
#include "client/profctl/verbs/verbs.h"

static bool refuse_missing(Database *database, int64_t id, GError **error) {
    int64_t last = database_integer(database, sql_last_call);
    if (!database_check(database, error))
        return false;
    if (id > last)
        return fail(error, "there is no call %ld; 'profctl query slow' lists the ids", id);
    return fail(error,
                "call %ld is no longer kept: another took its place, or its run was pruned or deleted;"
                " 'profctl query slow' lists those that are",
                id);
}

static bool show(Database *database, int64_t id, Format format, GError **error) {
    database_run_script(database, sql_begin);
    int64_t run = database_integer(database, sql_run_of_call, sql_named(":call", SQL_INT(id)));
    if (!run)
        return refuse_missing(database, id, error);
    if (format != FORMAT_TABLE) {
        print_rows(stdout, format, NULL, database, database_query(database, sql_rows, sql_named(":call", SQL_INT(id))));
        caveats_tell_gaps(database, run);
        return database_check(database, error);
    }
    g_autoptr(Program) program = program_read(database, run);
    g_autoptr(Call) call = call_read(program, id);
    if (!call)
        return refuse_missing(database, id, error);
    g_auto(CallStory) story = call_story(program, call);
    call_story_print(&story);
    caveats_tell_gaps(database, run);
    return database_check(database, error);
}

int verb_show(int argc, char **argv, GError **error) {
    g_autofree char *format_name = NULL;
    const GOptionEntry options[] = {
        {"format", 0, 0, G_OPTION_ARG_STRING, &format_name, "CSV and JSON have a row for each callee and each wait",
         "table|csv|json"},
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {
        .synopsis = "CALL_ID",
        .summary =
            "Prints one kept call, with what ran inside it, what it waited for, and the locks that others waited for.\n"
            "'profctl query slow' and 'profctl explain' give the ids.",
        .options = options};
    g_auto(Settings) settings = {0};
    Format format;
    if (!command_parse(&usage, &argc, &argv, &settings, error) || !format_parse(format_name, &format, error))
        return 1;
    if (argc != 2)
        return !fail_usage(error, "give one call's id; 'profctl query slow' lists them");
    gint64 id;
    if (!g_ascii_string_to_signed(argv[1], 10, 1, G_MAXINT64, &id, NULL))
        return !fail_usage(error, "'%s' is not a call's id; 'profctl query slow [FUNCTION]' lists them", argv[1]);
    g_autoptr(Database) database = storage_open(&settings, false, error);
    return !(database && show(database, id, format, error));
}
