#include "client/profctl/analysis/source/directives.h"

#include <criterion/criterion.h>
#include <glib.h>

/* Both texts have | between their lines. */
static void assert_extracted(const char *compiled, const char *file, const char *expected) {
    g_auto(GStrv) lines = g_strsplit(compiled, "|", 0);
    g_auto(GStrv) found = directives_extract(lines, file);
    g_autofree char *text = found ? g_strjoinv("|", found) : g_strdup("none");
    cr_assert_str_eq(text, expected);
}

Test(directives, a_files_pieces_get_their_own_numbers) {
    const char *compiled = "top|#line 2 \"a.c\"|two|# 1 \"b.h\" 1|other|  #  line 4 \"./a.c\"|four|#line 6|six";
    assert_extracted(compiled, "/build/a.c", "|two||four||six");
    assert_extracted(compiled, "/build/b.h", "other");
    assert_extracted(compiled, "/build/data.c", "none");
}

Test(directives, text_that_may_be_another_is_left_out) {
    assert_extracted("#line 1 \"a.c\"|one|two|#line 1|uno", "/a.c", "|two");
    assert_extracted("#line 1 \"a.c\"|outer|#line 1 \"sub/a.c\"|inner", "/build/sub/a.c", "inner");
    assert_extracted("#line 1 \"/src/a.c\"|one", "/other/src/a.c", "none");
    assert_extracted("#line 99999999999999999999 \"a.c\"|far", "/a.c", "");
}
