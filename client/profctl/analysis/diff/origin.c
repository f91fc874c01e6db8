#include "client/profctl/analysis/diff/origin.h"

#include "client/profctl/analysis/diff/origin.sql.h"
#include "client/profctl/analysis/lookup.h"
#include "client/profctl/analysis/storage.h"

#include <string.h>

static char *part_or_null(const char *start, const char *end) {
    g_autofree char *part = g_strstrip(g_strndup(start, (size_t)(end - start)));
    return *part ? g_steal_pointer(&part) : NULL;
}

bool origin_split(const char *text, RunChoice *choice) {
    const char *at = strrchr(text, '@'), *dots = at ? strstr(at, "..") : NULL;
    if (!dots)
        return false;
    choice->run = at > text ? g_strndup(text, (size_t)(at - text)) : NULL;
    choice->since = part_or_null(at + 1, dots);
    choice->until = part_or_null(dots + 2, dots + strlen(dots));
    return true;
}

static bool is_label(Database *database, const char *text) {
    return database_integer(database, sql_is_label, sql_named(":text", SQL_TEXT(text)));
}

static bool is_tags(Database *database, const char *text) {
    return text && strchr(text, '=') && !is_label(database, text);
}

GArray *origin_list_runs(Database *database, const char *text, GError **error) {
    char *tags[] = {(char *)text, NULL};
    RunChoice choice = is_tags(database, text) ? (RunChoice){.tags = tags} : (RunChoice){.run = (char *)text};
    choice.sum = true;
    return run_choice_list(&choice, database, error);
}

static bool is_watch(Database *database, const char *text) {
    g_autoptr(GError) unknown = NULL; /* side_find() reports it */
    g_autoptr(GArray) ids = origin_list_runs(database, text, &unknown);
    g_autofree char *list = ids ? lookup_id_list(ids) : NULL;
    return list && database_integer(database, sql_are_watched, sql_named(":ids", SQL_TEXT(list)));
}

static bool check_is_no_half_window(Database *database, const char *text, GError **error) {
    const char *at = strrchr(text, '@');
    g_autofree char *label = at ? g_strndup(text, (size_t)(at - text)) : NULL;
    return !label || is_label(database, text) || !is_label(database, label) ||
           fail_usage(error, "'%s' is neither a label nor a time window; write one as '%s@03:00..03:10'", text, label);
}

void origin_begin_reading(Database *database) { database_run_script(database, sql_begin_reading); }

bool origin_open(Origin *origin, const Settings *usual, const char *path, const char *text, const RunChoice *both,
                 GError **error) {
    g_auto(Settings) settings = {.socket_path = g_strdup(usual->socket_path),
                                 .database_path = g_canonicalize_filename(path ? path : usual->database_path, NULL),
                                 .database_is_named = path || usual->database_is_named};
    Database *database = origin->database = storage_open(&settings, false, error);
    if (!database)
        return false;
    origin_begin_reading(database);
    g_auto(RunChoice) choice = {0};
    if (is_label(database, text) || !origin_split(text, &choice)) {
        if (!check_is_no_half_window(database, text, error))
            return false;
        if (!run_choice_has_window(both) && !is_watch(database, text)) {
            origin->runs = text;
            return true;
        }
        choice = (RunChoice){.run = g_strdup(text), .since = g_strdup(both->since), .until = g_strdup(both->until)};
    }
    if (!run_choice_has_window(&choice))
        choice.since = g_strdup("0s");
    if (is_tags(database, choice.run)) {
        choice.tags = g_new0(char *, 2);
        choice.tags[0] = g_steal_pointer(&choice.run);
    }
    return run_choice_open(&choice, database, error);
}

void origin_clear(Origin *origin) { g_clear_pointer(&origin->database, database_close); }
