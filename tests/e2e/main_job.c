#include "tests/support/sandbox.h"

SANDBOXED(main_job);

Test(main_job, a_linked_program_is_counted_by_a_started_daemon) {
    build("gcc", "cases/nesting.c", LINKED);
    must("profd start && ./nesting");
    assert_text(must("profctl query top functions --sort calls --format csv | cut -d, -f3,7"),
                "function,calls\nleaf,1010\nmiddle,100\nouter,10\nmain,1");
    assert_text(must("sqlite3 \"$PROFD_DB\" 'SELECT stack, calls FROM stack_stats ORDER BY stack'"),
                "main|1\nmain;outer|10\nmain;outer;leaf|10\nmain;outer;middle|100\nmain;outer;middle;leaf|1000");
}
