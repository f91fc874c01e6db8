#include "client/profctl/output/command_text.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define GAP "..."

static const char *without_folders(const char *word) {
    const char *slash = strrchr(word, '/');
    return slash && slash[1] ? slash + 1 : word;
}

static bool is_option(const char *word) { return word[0] == '-'; }

/* A word such as src/parse.c, unless it is the value of an option such as -o, or has been named before. */
static bool is_input_file(char *const *words, int index) {
    const char *name = without_folders(words[index]), *dot = strrchr(name, '.'), *before = words[index - 1];
    if (is_option(words[index]) || !dot || dot == name || !g_ascii_isalpha(dot[1]) || strchr(name, '='))
        return false;
    for (int i = 1; i < index; i++)
        if (g_str_equal(without_folders(words[i]), name))
            return false;
    return !g_strv_contains(
        (const char *const[]){"-o", "-MD", "-MMD", "-MF", "-MT", "-MQ", "-include", "-plugin", "-dumpbase", NULL},
        before);
}

/* `shown` has the text of each word that stays, and NULL for the others. */
static char *join(const char *const *shown, int count) {
    GString *text = g_string_new(NULL);
    for (int i = 0; i < count; i++)
        if (shown[i] || shown[i - 1])
            g_string_append_printf(text, "%s%s", i ? " " : "", shown[i] ?: GAP);
    return g_string_free(text, FALSE);
}

static bool show_if_it_fits(const char **shown, int count, int index, const char *word, size_t width) {
    shown[index] = word;
    g_autofree char *text = join(shown, count);
    shown[index] = strlen(text) <= width ? word : NULL;
    return shown[index];
}

char *command_text_shorten(const char *command, size_t width) {
    if (strlen(command) <= width)
        return g_strdup(command);
    g_auto(GStrv) words = g_strsplit(command, " ", 0);
    int count = (int)g_strv_length(words);
    g_autofree const char **shown = g_new0(const char *, (size_t)count);
    shown[0] = without_folders(words[0]);
    for (int i = 1; i < count; i++)
        if (is_input_file(words, i) && !show_if_it_fits(shown, count, i, words[i], width))
            show_if_it_fits(shown, count, i, without_folders(words[i]), width);
    for (int i = 1; i < count && (shown[i] || show_if_it_fits(shown, count, i, words[i], width));)
        i++;
    g_autofree char *text = join(shown, count);
    if (strlen(text) <= width)
        return g_steal_pointer(&text);
    *g_utf8_find_prev_char(text, text + width - strlen(GAP) + 1) = '\0';
    return g_strconcat(text, GAP, NULL);
}
