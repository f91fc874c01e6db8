#include "schema/common/pattern.h"

#include "schema/common/near_names.h"

#include <fnmatch.h>
#include <string.h>

const char *pattern_file_end(const char *pattern) {
    const char *rest =
        *pattern == '[' && strchr(pattern, ']') ? strchr(pattern, ']') : pattern; /* as in [kernel]:read */
    const char *colon = rest + strcspn(rest, ":[");
    return colon > pattern && *colon == ':' && (colon[1] != ':' || colon[2] == ':') ? colon : NULL;
}

bool pattern_matches_file(const char *glob, const char *path) {
    for (const char *tail = path; tail; tail = strchr(tail, '/') ? strchr(tail, '/') + 1 : NULL)
        if (g_str_equal(glob, tail) || fnmatch(glob, tail, 0) == 0)
            return true;
    return false;
}

bool pattern_matches_module(const char *glob, const char *path) {
    g_autofree char *cut = g_strdup(path);
    for (char *dot = cut + strlen(cut); dot && !strchr(dot, '/'); dot = strrchr(cut, '.')) {
        *dot = '\0';
        if (pattern_matches_file(glob, cut))
            return true;
    }
    return false;
}

/* The first piece begins a scope, and the last ends the name. */
static bool has_pieces(char **pieces, const char *name) {
    const char *at = strstr(name, *pieces);
    while (at && at > name && !strchr(": *&", at[-1]))
        at = strstr(at + 1, *pieces);
    for (; at && pieces[2]; pieces++)
        at = strstr(at + strlen(pieces[0]), pieces[1]);
    return at && g_str_has_suffix(at + strlen(pieces[0]), pieces[1]);
}

static bool matches_with_gaps(const char *wanted, const char *name) {
    if (!strstr(wanted, PATTERN_GAP))
        return false;
    g_auto(GStrv) pieces = g_strsplit(wanted, PATTERN_GAP, -1);
    g_autoptr(GString) bare = g_string_new(NULL);
    name_shorten(name, 0, bare);
    return has_pieces(pieces, name) || has_pieces(pieces, bare->str);
}

static bool matches_glob(const char *glob, const char *name) {
    if (fnmatch(glob, name, 0) == 0)
        return true;
    if (!strpbrk(name, ":<( "))
        return false;
    g_autoptr(GString) bare = g_string_new(NULL);
    name_shorten(name, 0, bare);
    for (const char *tail = bare->str; *tail; tail++)
        if ((tail == bare->str || tail[-1] == ' ' || tail[-1] == ':') && fnmatch(glob, tail, 0) == 0)
            return true;
    return false;
}

/* Compares only those optional parts that the user wrote. */
static PatternFit fit_when_shortened(const char *wanted, const char *name) {
    g_autoptr(GString) written = g_string_new(NULL);
    name_shorten(wanted, 0, written);
    if (!strstr(name, name_without_scope(written->str)))
        return FIT_NONE;
    unsigned parts = name_shorten(wanted + (g_str_has_prefix(wanted, "::") ? 2 : 0), NAME_ALL_PARTS, written);
    g_autoptr(GString) shortened = g_string_new(NULL);
    name_shorten(name, parts, shortened);
    if (g_string_equal(shortened, written))
        return FIT_SHORTENED;
    return name_ends_with(shortened->str, written->str) ? FIT_IN_SCOPE : FIT_NONE;
}

static PatternFit fit_of_name(const char *wanted, const char *name) {
    if (g_str_equal(wanted, name))
        return FIT_EXACT;
    PatternFit fit = fit_when_shortened(wanted, name);
    return fit ? fit : matches_glob(wanted, name) || matches_with_gaps(wanted, name) ? FIT_GLOB : FIT_NONE;
}

PatternFit pattern_fit_in_module(const char *pattern, const char *name, const char *path, const char *module) {
    PatternFit whole = fit_of_name(pattern, name); /* a region's name may have a colon */
    const char *colon = pattern_file_end(pattern), *start = g_str_has_prefix(pattern, "./") ? pattern + 2 : pattern;
    if (whole || !colon)
        return whole;
    g_autofree char *file = g_strndup(start, (size_t)(colon - start));
    bool is_there = pattern_matches_file(file, path) || (module && pattern_matches_module(file, module));
    return !is_there ? FIT_NONE : colon[1] ? fit_of_name(colon + 1, name) : FIT_GLOB;
}

PatternFit pattern_fit(const char *pattern, const char *name, const char *path) {
    return pattern_fit_in_module(pattern, name, path, NULL);
}

bool pattern_matches(const char *pattern, const char *name, const char *path) {
    return pattern_fit(pattern, name, path) != FIT_NONE;
}
