#include "tests/support/sandbox.h"

SANDBOXED(released);

/* Users' files were made by it, so a change of the tables takes a new migration. */
Test(released, the_first_formats_migration_never_changes) {
    assert_text(must("sha256sum <" TEST_SOURCE "/schema/store/migrations/0001_tables.sql | cut -c1-64"),
                "939af1ec56fcff018a73d07260b671c69899bc06d347b0717ff913ff0c2e7f39");
}
