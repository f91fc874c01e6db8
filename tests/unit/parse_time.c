#include "client/profctl/analysis/window.h"
#include "tests/support/sandbox.h"

static const int64_t SECOND = 1000000000, YEAR_2000 = 946684800 * SECOND;

/* Summer time began on 2026-03-29 and ended on 2026-10-25, both at 01:00 UTC. */
static void live_in_berlin(void) { g_setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", true); }
TestSuite(parse_time, .init = live_in_berlin);

static int64_t at(const char *iso) {
    g_autoptr(GDateTime) moment = g_date_time_new_from_iso8601(iso, NULL);
    return g_date_time_to_unix(moment) * SECOND;
}

/* The window as local time, or the error. */
static const char *parsed(const char *since, const char *until, const char *now) {
    g_autoptr(GError) error = NULL;
    Window window;
    if (!window_parse(since, until, (Window){0}, at(now), &window, &error))
        return g_intern_string(error->message);
    return !until   ? window_time_text(window.since_ns)
           : !since ? window_time_text(window.until_ns)
                    : window_text(window);
}

Test(parse_time, counts_from_the_start_or_the_end_of_the_run) {
    const struct {
        const char *text;
        int64_t ns;
    } rows[] = {{"90", 90 * SECOND},
                {"1.5m", 90 * SECOND},
                {"250 ms", SECOND / 4},
                {"-10s", 590 * SECOND},
                {"2000-01-01T01:00:05+01:00", 5 * SECOND},
                {"2000-01-01T01:00:05.25", 5 * SECOND + SECOND / 4},
                {"20000101T000007Z", 7 * SECOND}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Window window, recorded = {YEAR_2000, YEAR_2000 + 600 * SECOND};
        cr_assert(window_parse(rows[i].text, NULL, recorded, 0, &window, NULL), "%s", rows[i].text);
        assert_number(window.since_ns - YEAR_2000, rows[i].ns);
    }
}

Test(parse_time, reads_local_times_as_people_write_them) {
    static const char *const rows[][2] = {
        {"03:12", "2026-12-30 03:12:00 CET"},           {"3:12:30", "2026-12-30 03:12:30 CET"},
        {"08:00", "2026-12-30 08:00:00 CET"},           {"08:01", "2026-12-29 08:01:00 CET"},
        {"03:12 UTC", "2026-12-30 04:12:00 CET"},       {"23:30-05:00", "2026-12-30 05:30:00 CET"},
        {"yesterday 23:00", "2026-12-29 23:00:00 CET"}, {"Yesterday", "2026-12-29 00:00:00 CET"},
        {"today 9:00", "2026-12-30 09:00:00 CET"},      {"2026-07-01 03:12", "2026-07-01 03:12:00 CEST"},
        {"2026-07-01", "2026-07-01 00:00:00 CEST"},     {"10m ago", "2026-12-30 07:50:00 CET"},
        {"2 hours ago", "2026-12-30 06:00:00 CET"},     {"now", "2026-12-30 08:00:00 CET"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        assert_text(parsed(rows[i][0], NULL, "2026-12-30T07:00:00Z"), rows[i][1]);
        assert_text(parsed(NULL, rows[i][0], "2026-12-30T07:00:00Z"), rows[i][1]);
    }
}

Test(parse_time, a_pair_of_clock_times_stays_together) {
    static const char night[] = "2026-12-29 23:50:00 to 2026-12-30 00:10:00 CET";
    assert_text(parsed("23:50", "00:10", "2026-12-30T07:00:00Z"), night);
    assert_text(parsed("23:50", "00:10", "2026-12-29T22:55:00Z"), night);
    assert_text(parsed("yesterday 2:00", "3:00", "2026-12-30T07:00:00Z"), "2026-12-29 02:00:00 to 03:00:00 CET");
    assert_text(parsed("2:00", "yesterday 3:00", "2026-12-30T07:00:00Z"), "2026-12-29 02:00:00 to 03:00:00 CET");
    assert_contains(parsed("2:00", "2:00", "2026-12-30T07:00:00Z"), "must start before it ends");
}

Test(parse_time, minds_the_changes_of_summer_time) {
    static const char spring[] = "2026-03-29T10:00:00Z", autumn[] = "2026-10-25T10:00:00Z";
    assert_text(parsed("yesterday 23:00", NULL, "2026-03-29T22:30:00Z"), "2026-03-29 23:00:00 CEST");
    assert_text(parsed("01:50", "03:10", spring), "2026-03-29 01:50:00 CET to 03:10:00 CEST");
    assert_text(parsed("02:30", NULL, spring), "2026-03-28 02:30:00 CET");
    assert_contains(parsed("today 02:30", NULL, spring), "the clocks skipped 'today 02:30'");
    assert_contains(parsed("01:50", "02:10", spring), "the clocks skipped '02:10'");
    assert_text(parsed("02:30", NULL, autumn), "2026-10-25 02:30:00 CET");
    assert_text(parsed("02:30", NULL, "2026-10-25T01:10:00Z"), "2026-10-25 02:30:00 CEST");
    assert_text(parsed("01:50", "02:10", autumn), "2026-10-25 01:50:00 to 02:10:00 CEST");
    assert_text(parsed("02:50+02:00", "02:10", autumn), "2026-10-25 02:50:00 CEST to 02:10:00 CET");
}

Test(parse_time, refuses_what_it_would_have_to_guess) {
    static const char *const texts[] = {"",     "-",     "1,5s",       "1m30s", "5M",     "01/02/2024", "nan",
                                        "noon", "24:00", "2026-02-30", "3:5",   "today ", "-5m ago",    "5 s sec"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        assert_contains(parsed(texts[i], NULL, "2026-12-30T07:00:00Z"), "is not a time; write 03:12");
}
