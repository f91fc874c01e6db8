#include "schema/common/pattern.h"

#include "schema/common/shorten.h"

#include <fnmatch.h>
#include <string.h>

const char *pattern_file_end(const char *pattern) {
    const char *colon = pattern + strcspn(pattern, ":[");
    return colon > pattern && *colon == ':' && (colon[1] != ':' || colon[2] == ':') ? colon : NULL;
}

bool pattern_matches_file(const char *glob, const char *path) {
    for (const char *tail = path; tail; tail = strchr(tail, '/') ? strchr(tail, '/') + 1 : NULL)
        if (fnmatch(glob, tail, 0) == 0)
            return true;
    return false;
}

static bool matches_name(const char *glob, const char *name) {
    if (g_str_equal(glob, name) || fnmatch(glob, name, 0) == 0)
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

bool pattern_matches(const char *pattern, const char *name, const char *path) {
    if (matches_name(pattern, name))
        return true;
    const char *colon = pattern_file_end(pattern), *start = g_str_has_prefix(pattern, "./") ? pattern + 2 : pattern;
    g_autofree char *file = colon ? g_strndup(start, (size_t)(colon - start)) : NULL;
    return file && pattern_matches_file(file, path) && (!colon[1] || matches_name(colon + 1, name));
}
