#include "tests/support/sandbox.h"

SANDBOXED(column_lists);

/* One without would fail as soon as a migration added a column. */
Test(column_lists, every_insert_names_its_columns) {
    Outcome search = shell("cd " TEST_SOURCE " && grep -rPzo --include='*.[ch]' --include='*.sql'"
                           " '(INSERT( OR \\w+)?|REPLACE) INTO [\\w.%%{}]+[\\s\"\\\\]+(VALUES|SELECT|WITH)'"
                           " client daemon schema");
    assert_text(search.out, "");
    assert_number(search.status, 1);
}
