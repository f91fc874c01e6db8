#include "schema/common/command_line.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

char *command_line_join(const char *words, size_t size) {
    GString *line = g_string_new(NULL);
    for (size_t at = 0; at < size;) {
        g_autofree char *word = g_strndup(words + at, strnlen(words + at, size - at));
        bool is_plain = *word && !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=/.,:@%")];
        g_autofree char *quoted = is_plain ? g_strdup(word) : g_shell_quote(word);
        g_string_append_printf(line, "%s%s", line->len ? " " : "", quoted);
        at += strlen(word) + 1;
    }
    return g_string_free(line, line->len == 0);
}
