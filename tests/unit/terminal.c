#include "schema/common/terminal.h"

#include "tests/support/sandbox.h"

static const char *wrapped(const char *text, size_t width) {
    g_autofree char *lines = terminal_wrap(text, width, 2);
    return g_intern_string(lines);
}

Test(terminal, sentences_break_at_spaces_and_a_command_that_fits_stays_whole) {
    assert_text(wrapped("öne two  three four", 7), "öne two\n  three\n  four");
    assert_text(wrapped("it's in 'a b c', so", 12), "it's in\n  'a b c',\n  so");
    assert_text(wrapped("run 'a b c d e f'", 10), "run 'a b c\n  d e f'");
    assert_text(wrapped("a_word_that_is_too_long x", 8), "a_word_that_is_too_long\n  x");
    assert_text(wrapped("no limit in a pipe", 0), "no limit in a pipe");
}
