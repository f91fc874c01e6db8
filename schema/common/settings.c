#include "schema/common/settings.h"

#include "schema/common/control.h"
#include "schema/common/tags.h"
#include "schema/common/text_file.h"
#include "schema/wire/environment.h"
#include "schema/wire/sampling.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#define GROUP "profd"
#define DEFAULT_SIZE_CAP "1GB"
#define HOST_SOCKET "/run/profd.sock" /* as in systemd/host/profd.socket */

enum { SMALLEST_CAP = 100000, LARGEST_FILE = 1 << 20 };

void settings_add_options(Settings *settings, GOptionContext *context, bool with_size_cap) {
    GOptionEntry entries[] = {
        {"size-cap", 0, 0, G_OPTION_ARG_FILENAME, &settings->size_cap_text,
         "Keep the database under SIZE, such as 500MB (default " DEFAULT_SIZE_CAP ")", "SIZE"},
        {"socket", 0, 0, G_OPTION_ARG_FILENAME, &settings->socket_path, "The daemon's socket (or PROFD_SOCKET)",
         "PATH"},
        {"db", 0, 0, G_OPTION_ARG_FILENAME, &settings->database_path, "The database (or PROFD_DB)", "FILE"},
        G_OPTION_ENTRY_NULL,
    };
    g_option_context_add_main_entries(context, with_size_cap ? entries : entries + 1, NULL);
}

static bool parse_size(const char *text, int64_t *bytes, GError **error) {
    g_autoptr(GRegex) form =
        g_regex_new("^\\s*(\\d{1,15}(?:\\.\\d+)?)\\s*(?:([kmgt])(i?))?b?\\s*$", G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_utf8_validate(text, -1, NULL) || !g_regex_match(form, text, 0, &match))
        return fail_usage(error, "'%s' is not a size; write it as in 500MB, 1.5GB or 64MiB", text);
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    double size = g_ascii_strtod(parts[1], NULL);
    static const char units[] = "kmgt";
    for (long power = parts[2] ? strchr(units, g_ascii_tolower(*parts[2])) - units + 1 : 0; power > 0; power--)
        size *= *parts[3] ? 1024 : 1000;
    if (size < SMALLEST_CAP || size > 1e18)
        return fail_usage(error, "a size of '%s' is out of range; choose one from 100kB up, such as 500MB", text);
    *bytes = (int64_t)size;
    return true;
}

static bool parse_rate(const char *text, uint32_t *rate_hz, GError **error) {
    guint64 rate = WIRE_DEFAULT_RATE_HZ;
    if (text && !g_ascii_string_to_unsigned(text, 10, 0, WIRE_MAX_RATE_HZ, &rate, NULL))
        return fail_usage(error, "the rate cannot be '%s'; give samples a second, up to %d, or 0 for no sampling", text,
                          WIRE_MAX_RATE_HZ);
    *rate_hz = (uint32_t)rate;
    return true;
}

static bool check_keys(GKeyFile *file, GError **error) {
    static const char *const known[] = {"db",        "rate",         "size-cap",   "tags",         "watch",
                                        "watch-all", "watch-cgroup", "watch-rate", "watch-rotate", "watch-unit",
                                        NULL};
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
    for (char **group = groups; *group; group++)
        if (!g_str_equal(*group, GROUP))
            return fail(error, "unknown group [%s]; put the settings under [" GROUP "]", *group);
    g_auto(GStrv) keys = g_key_file_get_keys(file, GROUP, NULL, NULL);
    for (char **key = keys; key && *key; key++)
        if (!g_strv_contains(known, *key))
            return fail(error,
                        "unknown setting '%s'; the settings are db, rate, size-cap, tags, watch, watch-unit, "
                        "watch-cgroup, watch-all, watch-rate and watch-rotate",
                        *key);
        else if (g_strv_contains((const char *const *)key + 1, *key))
            return fail(error, "%s is set twice; keep one line", *key);
    return true;
}

static bool load_file(GKeyFile *file, const char *path, GError **error) {
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autofree char *text = text_file_read(path, LARGEST_FILE, error);
    if (!text)
        return false;
    if (g_key_file_load_from_data(file, text, (gsize)-1, G_KEY_FILE_KEEP_TRANSLATIONS, error))
        return check_keys(file, error);
    g_prefix_error(error, "it must be a [" GROUP "] line followed by key=value lines: ");
    return false;
}

static char *file_value(GKeyFile *file, const char *key) {
    char *value = g_key_file_get_value(file, GROUP, key, NULL);
    return value ? g_strstrip(value) : NULL;
}

static bool apply_file(Settings *settings, const char *path, GError **error) {
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!load_file(file, path, error))
        return false;
    g_autofree char *database = file_value(file, "db");
    if (database && !g_path_is_absolute(database) && !g_str_has_prefix(database, "~/"))
        return fail(error, "db is '%s'; give a path that starts with / or ~/, without quotes", database);
    if (database && g_regex_match_simple("\\s[#;]|[;,]$", database, 0, 0))
        return fail(error, "db is '%s'; put nothing after the path, and a comment on a line of its own", database);
    if (database && !settings->database_path)
        settings->database_path =
            *database == '~' ? g_build_filename(g_get_home_dir(), database + 1, NULL) : g_strdup(database);
    settings->tags = file_value(file, "tags");
    if (settings->tags && g_regex_match_simple("\\s[#;]", settings->tags, 0, 0))
        return fail(error, "tags is '%s'; put a comment on a line of its own", settings->tags);
    if (!tags_check(settings->tags, error))
        return false;
    g_autofree char *size_cap = file_value(file, "size-cap");
    g_autofree char *rate = file_value(file, "rate");
    return parse_size(size_cap ? size_cap : DEFAULT_SIZE_CAP, &settings->size_cap, error) &&
           parse_rate(rate, &settings->rate_hz, error) && watch_settings_read(&settings->watching, file, GROUP, error);
}

static char *variable_with_suffix(const char *variable, const char *suffix) {
    const char *value = g_getenv(variable);
    return value && *value ? g_strconcat(value, suffix, NULL) : NULL;
}

static void make_absolute(char **path) {
    g_autofree char *given = *path;
    g_autofree char *folder = g_get_current_dir();
    *path = g_path_is_absolute(given) ? g_strdup(given) : g_build_filename(folder, given, NULL);
}

bool settings_resolve(Settings *settings, GError **error) {
    const char *named_socket = g_getenv(WIRE_SOCKET_VARIABLE);
    settings->socket_is_named = settings->socket_path || (named_socket && *named_socket);
    for (size_t i = 0; i < WIRE_SOCKET_PLACES && !settings->socket_path; i++)
        settings->socket_path = variable_with_suffix(wire_socket_places[i].variable, wire_socket_places[i].suffix);
    if (!settings->socket_path)
        settings->socket_path = g_build_filename(g_get_user_runtime_dir(), "profd", "profd.sock", NULL);
    if (!settings->database_path)
        settings->database_path = variable_with_suffix("PROFD_DB", "");
    settings->database_is_named = settings->database_path;

    g_autofree char *path = g_build_filename(g_get_user_config_dir(), "profd", "profd.conf", NULL);
    if (!apply_file(settings, path, error)) {
        g_prefix_error(error, "cannot use %s: ", path);
        return false;
    }
    if (!settings->database_path)
        settings->database_path = g_build_filename(g_get_user_data_dir(), "profd", "profd.db", NULL);
    if (!*settings->socket_path || !*settings->database_path)
        return fail_usage(error, "--socket and --db need a path");
    make_absolute(&settings->socket_path);
    make_absolute(&settings->database_path);
    return (!settings->size_cap_text || parse_size(settings->size_cap_text, &settings->size_cap, error)) &&
           (!settings->rate_text || parse_rate(settings->rate_text, &settings->rate_hz, error));
}

static bool is_listening(const char *socket_path) {
    g_autoptr(Control) control = control_connect(socket_path, NULL);
    return control;
}

void settings_find_host_daemon(Settings *settings) {
    if (geteuid() != 0 || settings->socket_is_named || settings->database_is_named ||
        !g_file_test(HOST_SOCKET, G_FILE_TEST_EXISTS) || is_listening(settings->socket_path) ||
        !is_listening(HOST_SOCKET))
        return;
    g_free(settings->socket_path);
    settings->socket_path = g_strdup(HOST_SOCKET);
    settings->uses_host_daemon = true;
}

void settings_clear(Settings *settings) {
    g_clear_pointer(&settings->socket_path, g_free);
    g_clear_pointer(&settings->database_path, g_free);
    g_clear_pointer(&settings->size_cap_text, g_free);
    g_clear_pointer(&settings->rate_text, g_free);
    g_clear_pointer(&settings->tags, g_free);
    g_clear_pointer(&settings->watching.standing, g_array_unref);
}

uint32_t settings_highest_rate_hz(void) {
    g_autofree char *limit = NULL;
    g_file_get_contents("/proc/sys/kernel/perf_event_max_sample_rate", &limit, NULL, NULL);
    guint64 rate = limit ? g_ascii_strtoull(limit, NULL, 10) : 0;
    return rate && rate < WIRE_MAX_RATE_HZ ? (uint32_t)rate : WIRE_MAX_RATE_HZ;
}

bool settings_same_file(const char *path, const char *other_path) {
    GStatBuf one, other;
    if (g_stat(path, &one) == 0 && g_stat(other_path, &other) == 0)
        return one.st_dev == other.st_dev && one.st_ino == other.st_ino;
    g_autofree char *canonical = g_canonicalize_filename(path, NULL);
    g_autofree char *other_canonical = g_canonicalize_filename(other_path, NULL);
    return g_str_equal(canonical, other_canonical);
}
