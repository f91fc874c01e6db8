#include "client/profctl/analysis/source/directives.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

enum { HIGHEST_LINE = 1 << 22 };

typedef struct {
    guint64 number; /* of the next line */
    char *name;     /* NULL if the file stays the same */
} Directive;

static const char *after_blanks(const char *text) { return text + strspn(text, " \t"); }

/* #line 12 "name", or as the preprocessor writes it, # 12 "name". */
static bool parse(const char *text, Directive *directive) {
    if (*(text = after_blanks(text)) != '#')
        return false;
    text = after_blanks(text + 1);
    if (g_str_has_prefix(text, "line"))
        text = after_blanks(text + strlen("line"));
    if (!g_ascii_isdigit(*text))
        return false;
    char *end;
    guint64 number = g_ascii_strtoull(text, &end, 10);
    const char *open = after_blanks(end), *close = *open == '"' ? strchr(open + 1, '"') : NULL;
    g_autofree char *escaped = close ? g_strndup(open + 1, (size_t)(close - open - 1)) : NULL;
    *directive = (Directive){MIN(number, HIGHEST_LINE), escaped ? g_strcompress(escaped) : NULL};
    return true;
}

/* How much of `file` the name accounts for, or 0. A relative name counts from a folder that is not known here. */
static size_t matched_length(const char *name, const char *file) {
    g_autofree char *tail = g_canonicalize_filename(name, "/");
    g_autofree char *whole = g_canonicalize_filename(file, "/");
    return (g_path_is_absolute(name) ? g_str_equal(whole, tail) : g_str_has_suffix(whole, tail)) ? strlen(tail) : 0;
}

/* So that x.c does not stand in for sub/x.c where both are named. */
static size_t longest_match(char *const *lines, const char *file) {
    size_t longest = 0;
    for (Directive directive; *lines; lines++)
        if (parse(*lines, &directive) && directive.name) {
            size_t length = matched_length(directive.name, file);
            longest = MAX(longest, length);
            g_free(directive.name);
        }
    return longest;
}

static void claim(GPtrArray *texts, guint64 number, const char *text) {
    if (!number || number >= HIGHEST_LINE || !*after_blanks(text))
        return;
    if (texts->len < number)
        g_ptr_array_set_size(texts, (int)number);
    const char *earlier = texts->pdata[number - 1];
    texts->pdata[number - 1] = (char *)(earlier && !g_str_equal(earlier, text) ? "" : text);
}

char **directives_extract(char *const *lines, const char *file) {
    size_t wanted = longest_match(lines, file);
    if (!wanted)
        return NULL;
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    bool is_inside = false;
    for (guint64 number = 1; *lines; lines++) {
        Directive directive;
        if (parse(*lines, &directive)) {
            is_inside = directive.name ? matched_length(directive.name, file) == wanted : is_inside;
            number = directive.number;
            g_free(directive.name);
        } else if (is_inside) {
            claim(texts, number++, *lines);
        }
    }
    char **found = g_new0(char *, texts->len + 1);
    for (guint i = 0; i < texts->len; i++)
        found[i] = g_strdup(texts->pdata[i] ?: "");
    return found;
}
