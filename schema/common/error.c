#include "schema/common/error.h"

#include "schema/common/terminal.h"

#include <string.h>

char *text_for_terminal(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *safe = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_iscntrl(character))
            g_string_append_printf(safe, "\\x%02x", character);
        else
            g_string_append_unichar(safe, character);
    }
    return g_string_free(safe, FALSE);
}

int error_report(const GError *error) {
    g_autofree char *message = text_for_terminal(error->message);
    g_autofree char *line = g_strdup_printf("%s: %s", g_get_prgname(), message);
    terminal_print(stderr, line, 2);
    return error->domain == G_OPTION_ERROR || g_error_matches(error, PROFD_ERROR, PROFD_ERROR_USAGE) ? 2 : 1;
}

void remark(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = text_for_terminal(text);
    fflush(stdout);
    terminal_print(stderr, safe, strspn(safe, " ") + 2);
}
