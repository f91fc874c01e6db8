#include "tests/support/sandbox.h"

SANDBOXED(gcov);

/* Lines that gcov counts too. It puts a `case` label's count on the label, which has no code. */
static void assert_agrees(const char *name, const char *command, int64_t least_lines) {
    must("cp /usr/share/doc/zlib1g-dev/examples/%s.c program.c && gzip -c program.c >input.gz", name);
    must("gcc -w --coverage program.c -lz -o program && %s >output", command);
    must("gcov -t program.gcda | grep -vE ': *(case .*|default):$' |"
         " sed -nE 's/#####/0/; s/^ *([0-9]+)\\*?: *([0-9]+):.*/\\2|\\1/p' >theirs");
    must(
        "gcc -w program.c $(profctl flags --blocks) -lz -o program && profctl record --no-sample -- sh -c '%s' >output",
        command);
    assert_text(sql("SELECT line, count FROM line_counts WHERE line IN (%s) ORDER BY 1",
                    must("cut -d'|' -f1 theirs | paste -sd,")),
                must("cat theirs"));
    cr_assert_geq(sql_integer("SELECT count(*) FROM line_counts"), least_lines);
}

Test(gcov, agrees_on_a_recursive_search) { assert_agrees("enough", "./program 40 6 9", 200); }
Test(gcov, agrees_on_a_decompressor_full_of_macros) { assert_agrees("gun", "./program <input.gz", 300); }
Test(gcov, agrees_over_two_processes) { assert_agrees("zpipe", "./program <program.c | ./program -d", 80); }
