#include "schema/common/watch.h"

#include <string.h>

#define CGROUP_MOUNT "/sys/fs/cgroup"

enum { USUAL_RATE_HZ = 19 /* a prime */, HIGHEST_RATE_HZ = 1000, DAY_S = 86400 };

const char *const watch_kind_names[] = {"pid", "name", "unit", "cgroup", "all"};

char *watch_name_of_unit(const char *unit) {
    return g_strndup(unit, strlen(unit) - (g_str_has_suffix(unit, ".service") ? strlen(".service") : 0));
}

static char *full_unit(const char *unit) {
    bool has_suffix = g_regex_match_simple("\\.(service|scope|slice|socket|mount|swap)$", unit, 0, 0);
    return g_strconcat(unit, has_suffix ? "" : ".service", NULL);
}

/* Where the mount is not a hierarchy itself, as with cgroups of version 1, each folder in it is one. */
static char *cgroup_within_hierarchy(const char *given) {
    g_autofree char *path = g_canonicalize_filename(given, "/");
    const char *rest = path;
    if (g_str_has_prefix(path, CGROUP_MOUNT "/") || g_str_equal(path, CGROUP_MOUNT)) {
        rest += strlen(CGROUP_MOUNT);
        if (*rest && !g_file_test(CGROUP_MOUNT "/cgroup.procs", G_FILE_TEST_EXISTS))
            rest = strchrnul(rest + 1, '/');
    }
    return g_strdup(*rest ? rest : "/");
}

static char *plain_target(WireWatchKind kind, const char *given) {
    return kind == WIRE_WATCH_UNIT     ? full_unit(given)
           : kind == WIRE_WATCH_CGROUP ? cgroup_within_hierarchy(given)
                                       : g_strdup(given);
}

static char *usual_name(WireWatchKind kind, const char *target) {
    if (kind == WIRE_WATCH_PID || kind == WIRE_WATCH_ALL)
        return g_strdup(kind == WIRE_WATCH_ALL ? "all" : "");
    g_autofree char *last = g_path_get_basename(target);
    return kind == WIRE_WATCH_NAME ? g_steal_pointer(&last) : watch_name_of_unit(last);
}

bool watch_make(WireWatch *watch, WireWatchKind kind, const char *target, const char *label, GError **error) {
    *watch = (WireWatch){.kind = kind};
    if ((!*target && kind != WIRE_WATCH_ALL) || (label && !*label))
        return fail_usage(error, "the %s is empty; see 'profctl watch --help'",
                          *target ? "label" : watch_kind_names[kind]);
    if (!g_utf8_validate(target, -1, NULL) || (label && !g_utf8_validate(label, -1, NULL)))
        return fail_usage(error, "a watch's target and label must be UTF-8; name the process with -p instead");
    if (strchr(target, '/') && (kind == WIRE_WATCH_UNIT || (kind == WIRE_WATCH_NAME && *target != '/')))
        return fail_usage(error, "'%s' is no %s; leave out the folders", target, watch_kind_names[kind]);
    if (label && kind == WIRE_WATCH_ALL)
        return fail_usage(error, "--all labels each service's runs with its own name; leave out --label");
    g_autofree char *plain = plain_target(kind, target);
    g_autofree char *name = label ? g_strdup(label) : usual_name(kind, plain);
    if (g_strlcpy(watch->target, plain, sizeof watch->target) >= sizeof watch->target ||
        g_strlcpy(watch->name, name, sizeof watch->name) >= sizeof watch->name)
        return fail_usage(error, "that is too long; a watch's name may have %zu bytes, and a path %zu",
                          sizeof watch->name - 1, sizeof watch->target - 1);
    return true;
}

bool watch_has_same_target(const WireWatch *watch, const WireWatch *other) {
    return watch->kind == other->kind && g_str_equal(watch->target, other->target);
}

typedef struct {
    GKeyFile *file;
    const char *group;
} Keys;

static char *value_of(Keys keys, const char *key) {
    char *value = g_key_file_get_value(keys.file, keys.group, key, NULL);
    return value ? g_strstrip(value) : NULL;
}

static bool add_standing(GArray *standing, WireWatchKind kind, const char *target, GError **error) {
    WireWatch watch;
    if (!watch_make(&watch, kind, target, NULL, error))
        return false;
    g_array_append_val(standing, watch);
    return true;
}

static bool read_list(Keys keys, const char *key, WireWatchKind kind, GArray *standing, GError **error) {
    g_autofree char *list = value_of(keys, key);
    if (list && g_regex_match_simple("\\s[#;]", list, 0, 0))
        return fail(error, "%s is '%s'; put a comment on a line of its own", key, list);
    g_auto(GStrv) targets = g_strsplit_set(list ? list : "", ",; \t", -1);
    for (char **target = targets; *target; target++)
        if (**target == '-')
            return fail(error, "%s cannot be '%s'; set watch-unit, watch-cgroup or watch-all instead", key, *target);
        else if (**target && !add_standing(standing, kind, *target, error))
            return false;
    return true;
}

static bool read_all(Keys keys, GArray *standing, GError **error) {
    g_autofree char *all = value_of(keys, "watch-all");
    if (!all || g_str_equal(all, "false"))
        return true;
    if (!g_str_equal(all, "true"))
        return fail(error, "watch-all cannot be '%s'; give true or false", all);
    return add_standing(standing, WIRE_WATCH_ALL, "", error);
}

static bool read_number(Keys keys, const char *key, const char *unit, uint32_t most, uint32_t *number, GError **error) {
    g_autofree char *text = value_of(keys, key);
    guint64 value = *number;
    if (text && !g_ascii_string_to_unsigned(text, 10, 1, most, &value, NULL))
        return fail(error, "%s cannot be '%s'; give %s, from 1 to %u", key, text, unit, most);
    *number = (uint32_t)value;
    return true;
}

bool watch_settings_read(WatchSettings *settings, GKeyFile *file, const char *group, GError **error) {
    Keys keys = {file, group};
    g_clear_pointer(&settings->standing, g_array_unref);
    *settings = (WatchSettings){g_array_new(FALSE, FALSE, sizeof(WireWatch)), USUAL_RATE_HZ, DAY_S};
    return read_list(keys, "watch", WIRE_WATCH_NAME, settings->standing, error) &&
           read_list(keys, "watch-unit", WIRE_WATCH_UNIT, settings->standing, error) &&
           read_list(keys, "watch-cgroup", WIRE_WATCH_CGROUP, settings->standing, error) &&
           read_all(keys, settings->standing, error) &&
           read_number(keys, "watch-rate", "samples a second", HIGHEST_RATE_HZ, &settings->rate_hz, error) &&
           read_number(keys, "watch-rotate", "seconds", DAY_S, &settings->rotate_s, error);
}
