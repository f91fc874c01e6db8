#include "client/profctl/output/page.h"

#include "schema/common/prefix.h"

json_t *page_text(const char *text) {
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

static char *read_part(const char *name, GError **error) {
    g_autofree char *relative = g_strconcat("share/profd/report/", name, NULL);
    g_autofree char *path = installed_path(relative);
    char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        (void)fail(error, "cannot read %s; install profd again", path);
    return text;
}

static bool add_licences(json_t *data, GError **error) {
    static const char *const libraries[] = {"chart.js", "d3-hierarchy"};
    json_t *licences = json_array();
    json_object_set_new(data, "licences", licences);
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++) {
        g_autofree char *name = g_strconcat(libraries[i], ".licence", NULL);
        g_autofree char *text = read_part(name, error);
        if (!text)
            return false;
        json_array_append_new(licences, json_pack("{ss so}", "name", libraries[i], "text", page_text(text)));
    }
    return true;
}

/* With no < in it, no text can end the script that holds it. */
static int write_escaped(const char *json, size_t size, void *output) {
    for (size_t i = 0; i < size; i++)
        if (json[i] == '<')
            fputs("\\u003c", output);
        else
            fputc_unlocked(json[i], output);
    return 0;
}

static bool write_line(FILE *output, const char *line, const GRegex *reference, json_t *data, GError **error) {
    g_autoptr(GMatchInfo) match = NULL;
    if (strstr(line, "id=\"data\"")) {
        fprintf(output, "%.*s", (int)strcspn(line, ">") + 1, line);
        json_dump_callback(data, write_escaped, output, JSON_COMPACT);
        fputs("</script>\n", output);
    } else if (g_regex_match(reference, line, 0, &match)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_autofree char *text = read_part(name, error);
        const char *tag = g_str_has_suffix(name, ".css") ? "style" : "script";
        return text && fprintf(output, "<%s>\n%s</%s>\n", tag, text, tag);
    } else {
        fprintf(output, "%s\n", line);
    }
    return true;
}

bool page_write(FILE *output, json_t *data, GError **error) {
    g_autofree char *page = read_part("index.html", error);
    if (!page || !add_licences(data, error))
        return false;
    g_autoptr(GRegex) reference = g_regex_new("^<(?:script src|link rel=\"stylesheet\" href)=\"(.+?)\"", 0, 0, NULL);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(page), "\n", -1);
    for (char **line = lines; *line; line++)
        if (!write_line(output, *line, reference, data, error))
            return false;
    return true;
}
