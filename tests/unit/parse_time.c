#include "client/profctl/query/window.h"
#include "tests/support/sandbox.h"

static const int64_t SECOND = 1000000000, YEAR_2000 = 946684800 * SECOND;

Test(parse_time, counts_from_the_start_of_the_run) {
    const struct {
        const char *text;
        int64_t ns;
    } rows[] = {{"90", 90 * SECOND},
                {"1.5m", 90 * SECOND},
                {"250 ms", SECOND / 4},
                {"-10s", 590 * SECOND},
                {"2000-01-01T01:00:05+01:00", 5 * SECOND}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        int64_t ns = 0;
        cr_assert(window_parse_time(rows[i].text, YEAR_2000, 600 * SECOND, &ns, NULL), "%s", rows[i].text);
        assert_number(ns, rows[i].ns);
    }
}

Test(parse_time, refuses_what_it_would_have_to_guess) {
    static const char *const texts[] = {"", "-", "1,5s", "1m30s", "5M", "14:00", "01/02/2024", "nan"};
    int64_t ns;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        cr_assert_not(window_parse_time(texts[i], YEAR_2000, SECOND, &ns, NULL), "%s", texts[i]);
}
