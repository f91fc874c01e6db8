#include "schema/common/text_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

char *text_file_read(const char *path, size_t most_bytes, GError **error) {
    g_autofree char *bytes = g_malloc0(most_bytes + 2);
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(bytes, 1, most_bytes + 1, file) : 0;
    int cause = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (cause) {
        (void)fail(error, "cannot read %s: %s", path, g_strerror(cause));
    } else if (size > most_bytes) {
        (void)fail(error, "%s has more than %zu bytes; is it the right file?", path, most_bytes);
    } else if (!g_utf8_validate_len(bytes, size, NULL)) {
        (void)fail(error, "%s is not UTF-8 text; save it as UTF-8", path);
    } else {
        g_auto(GStrv) lines =
            g_regex_split_simple("\\r\\n?", bytes + (g_str_has_prefix(bytes, "\uFEFF") ? 3 : 0), 0, 0);
        return g_strjoinv("\n", lines);
    }
    return NULL;
}
