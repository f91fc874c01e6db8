#include "schema/common/terminal.h"

#include <glib.h>
#include <string.h>
#include <sys/ioctl.h>

size_t terminal_width(FILE *output) {
    enum { USUAL_WIDTH = 80 };
    struct winsize size;
    return ioctl(fileno(output), TIOCGWINSZ, &size) != 0 ? 0 : size.ws_col ? size.ws_col : USUAL_WIDTH;
}

static size_t width_between(const char *start, const char *end) { return (size_t)g_utf8_strlen(start, end - start); }

static const char *end_of_word(const char *word, size_t room) {
    const char *quote = *word == '\'' ? strchr(word + 1, '\'') : NULL;
    const char *end = quote ? quote + strcspn(quote, " ") : NULL;
    return end && width_between(word, end) <= room ? end : word + strcspn(word, " ");
}

char *terminal_wrap(const char *text, size_t width, size_t indent) {
    if (width <= indent)
        return g_strdup(text);
    GString *lines = g_string_new(NULL);
    for (size_t column = 0; *text;) {
        const char *word = text + strspn(text, " "), *end = end_of_word(word, width - indent);
        if (column > indent && column + width_between(text, end) > width) {
            g_string_append_printf(lines, "\n%*s", (int)indent, "");
            column = indent;
            text = word;
        }
        g_string_append_len(lines, text, end - text);
        column += width_between(text, end);
        text = end;
    }
    return g_string_free(lines, FALSE);
}

void terminal_print(FILE *output, const char *text, size_t indent) {
    g_autofree char *lines = terminal_wrap(text, terminal_width(output), indent);
    fprintf(output, "%s\n", lines);
}
