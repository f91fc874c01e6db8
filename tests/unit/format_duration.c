#include "schema/common/units.h"
#include "tests/support/sandbox.h"

Test(format_duration, has_three_digits_in_the_largest_unit_that_fits) {
    static const struct {
        int64_t ns;
        const char *text;
    } rows[] = {{0, "0 ns"},          {999, "999 ns"},       {1000, "1.00 us"},          {1240000, "1.24 ms"},
                {9996000, "10.0 ms"}, {999600000, "1.00 s"}, {86400000000000, "86400 s"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *text = format_duration(rows[i].ns);
        assert_text(text, rows[i].text);
    }
}
