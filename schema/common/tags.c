#include "schema/common/tags.h"

#include <string.h>

static void clear_tag(void *tag) {
    g_free(((Tag *)tag)->name);
    g_free(((Tag *)tag)->value);
}

static bool is_name(const char *name) {
    return *name && !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-")];
}

GArray *tags_parse(const char *list, GError **error) {
    GArray *tags = g_array_new(FALSE, FALSE, sizeof(Tag));
    g_array_set_clear_func(tags, clear_tag);
    g_auto(GStrv) items = g_strsplit(list ? list : "", ",", 0);
    for (char **item = items; *item; item++) {
        if (!*g_strstrip(*item))
            continue;
        g_auto(GStrv) parts = g_strsplit(*item, "=", 2);
        if (parts[1] && is_name(g_strstrip(parts[0])) && *g_strstrip(parts[1]))
            g_array_append_vals(tags, &(Tag){g_strdup(parts[0]), g_utf8_make_valid(parts[1], -1)}, 1);
        else if (error && !*error)
            (void)fail_usage(error,
                             "'%s' is no tag; write NAME=VALUE,"
                             " with letters, digits, _ . or - in the name and no comma in the value",
                             *item);
    }
    return tags;
}

bool tags_check(const char *list, GError **error) {
    g_autoptr(GArray) tags = tags_parse(list, error);
    for (guint i = 0; !*error && i < tags->len; i++)
        if (g_str_equal(g_array_index(tags, Tag, i).name, "host"))
            return fail_usage(error, "every run has its host already; give the tag another name than 'host'");
    return !*error;
}
