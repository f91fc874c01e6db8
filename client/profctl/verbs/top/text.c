#include "client/profctl/verbs/top/text.h"

#include "schema/common/error.h"

#include <string.h>
#include <wchar.h>

#define GAP "..."

enum { GAP_WIDTH = sizeof GAP - 1 };

char *text_printable(const char *text) {
    g_autofree char *valid = text_for_terminal(text);
    GString *safe = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (wcwidth((wchar_t)character) < 0 || g_unichar_type(character) == G_UNICODE_FORMAT)
            g_string_append_printf(safe, "\\u%04x", character);
        else
            g_string_append_unichar(safe, character);
    }
    return g_string_free(safe, FALSE);
}

/* By libc's table, as ncurses does. */
static int width_at(const char *at) { return wcwidth((wchar_t)g_utf8_get_char(at)); }

int text_width(const char *text) {
    int width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += width_at(text);
    return width;
}

size_t text_bytes_within(const char *text, int width) {
    const char *at = text;
    for (; *at && width_at(at) <= width; at = g_utf8_next_char(at))
        width -= width_at(at);
    return (size_t)(at - text);
}

char *text_fit(const char *raw, int width) {
    g_autofree char *text = text_printable(raw);
    int whole = text_width(text), room = width - GAP_WIDTH;
    if (whole <= width || room < 2 * GAP_WIDTH)
        return g_strndup(text, text_bytes_within(text, width));
    const char *tail = text + text_bytes_within(text, whole - room / 2);
    if (text_width(tail) > room / 2) /* the cut fell inside a wide character */
        tail = g_utf8_next_char(tail);
    return g_strdup_printf("%.*s" GAP "%s", (int)text_bytes_within(text, room - room / 2), text, tail);
}

char *text_fit_name(const NameSet *others, const char *name, int width) {
    g_autofree char *shorter = name_fit(others, name, (size_t)MAX(width, 1));
    return text_fit(shorter, width);
}
