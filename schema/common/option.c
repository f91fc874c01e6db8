#include "schema/common/option.h"

bool option_choice(const char *option, const char *given, const char *const *names, int *choice, GError **error) {
    for (*choice = 0; names[*choice]; ++*choice)
        if (!given || g_str_equal(given, names[*choice]))
            return true;
    g_autofree char *known = g_strjoinv(", ", (char **)names);
    return fail_usage(error, "%s cannot be '%s'; choose one of %s", option, given, known);
}

bool option_limit(const char *option, const char *given, const char *noun, int64_t *limit, GError **error) {
    return !given || g_ascii_string_to_signed(given, 10, 0, INT64_MAX, limit, NULL) ||
           fail_usage(error, "%s cannot be '%s'; give a number of %s, or 0 for all", option, given, noun);
}

bool option_pid(const char *given, int64_t *pid, GError **error) {
    return !given || g_ascii_string_to_signed(given, 10, 1, G_MAXINT, pid, NULL) ||
           fail_usage(error, "-p cannot be '%s'; give the id of one process", given);
}
