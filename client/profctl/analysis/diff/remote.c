#include "client/profctl/analysis/diff/remote.h"

#include "client/profctl/analysis/clickhouse/fetch.h"

bool remote_open_side(Origin *origin, Server *server, const Selection *both, const char *text, Metric metric,
                      GError **error) {
    Selection selection = *both;
    g_auto(RunChoice) window = {0};
    origin->is_window = origin_split(text, &window);
    if (origin->is_window) {
        selection.since = window.since;
        selection.until = window.until;
        text = window.run ? window.run : "";
    }
    g_autoptr(GPtrArray) tags = g_ptr_array_new();
    g_autoptr(GString) names = g_string_new(NULL);
    for (char **tag = both->tags; tag && *tag; tag++)
        g_ptr_array_add(tags, *tag);
    g_auto(GStrv) items = g_strsplit(text, ",", 0);
    for (char **item = items; *item; item++) {
        char *equals = strchr(*item, '=');
        if (!equals)
            g_string_append_printf(names, "%s%s", names->len ? "," : "", *item);
        else if (g_str_has_prefix(g_strchug(*item), "since="))
            selection.since = *item + strlen("since=");
        else if (g_str_has_prefix(*item, "until="))
            selection.until = *item + strlen("until=");
        else
            g_ptr_array_add(tags, *item);
    }
    selection.runs =
        names->len || (!strchr(text, '=') && (*text || !run_choice_has_window(&window))) ? names->str : NULL;
    g_ptr_array_add(tags, NULL);
    selection.tags = tags->len > 1 ? (char **)tags->pdata : NULL;
    Database *database = origin->database = selection_open(&selection, server, error);
    if (!database ||
        !fetch_each_run(server, database, metric == METRIC_CALLS ? DETAIL_FUNCTIONS : DETAIL_STACKS, error))
        return false;
    origin->name = fetch_describe_runs(database);
    return true;
}
