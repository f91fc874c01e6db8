#include "client/profctl/analysis/window.h"

#include <math.h>
#include <string.h>
#include <time.h>

static const double FARTHEST_NS = 4e18; /* so that the sum or difference of two times fits */
static const int64_t SECOND_NS = 1000000000, DAY_S = 86400;

bool window_parse_duration(const char *text, double *ns) {
    static const struct {
        const char *names;
        double ns;
    } units[] = {{" ns ", 1},
                 {" us ", 1e3},
                 {" ms ", 1e6},
                 {"  s sec second seconds ", 1e9},
                 {" m min minute minutes ", 60e9},
                 {" h hour hours ", 3600e9},
                 {" d day days ", 86400e9}};
    char *suffix;
    double count = g_ascii_strtod(text, &suffix);
    const char *name = suffix + (*suffix == ' ');
    if (!(g_ascii_isdigit(*text) || *text == '.') || suffix == text || strchr(name, ' '))
        return false;
    g_autofree char *word = g_strdup_printf(" %s ", name);
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (strstr(units[i].names, word)) {
            *ns = count * units[i].ns;
            return true;
        }
    return false;
}

bool window_is_offset(const char *text) {
    double unused;
    return text && window_parse_duration(text + (*text == '-'), &unused);
}

/* One end of a window, as it was written. */
typedef struct {
    const char *text;
    bool is_clock;   /* it is a time of day, with or without the day */
    bool needs_day;  /* so that `ns` is not known yet */
    int64_t ns;      /* Unix time */
    int64_t clock_s; /* since midnight */
    int64_t fraction_ns;
    bool has_zone;
    int64_t zone_s; /* east of Greenwich */
} Bound;

static int64_t within_reach(double ns) { return (int64_t)CLAMP(ns, -FARTHEST_NS, FARTHEST_NS); }

static int64_t from_seconds(int64_t seconds) {
    return fabs((double)seconds) * 1e9 < FARTHEST_NS ? seconds * SECOND_NS : within_reach((double)seconds * 1e9);
}

static struct tm local_time(int64_t seconds) {
    struct tm fields = {0};
    tzset();
    localtime_r(&(time_t){seconds}, &fields);
    return fields;
}

static int64_t zone_at(const Bound *bound, int64_t seconds) {
    return bound->has_zone ? bound->zone_s : local_time(seconds).tm_gmtoff;
}

/* What the bound's clock shows at that moment, as seconds since its own 1970. */
static int64_t clock_at(const Bound *bound, int64_t ns) { return ns / SECOND_NS + zone_at(bound, ns / SECOND_NS); }

/* The moments at which the clock shows that time on a day, in order: two where summer time ends, and none where it
 * begins. Days count from 1970. */
static int moments_on(const Bound *bound, int64_t day, int64_t moments_ns[2]) {
    int64_t shown = day * DAY_S + bound->clock_s;
    int64_t zones[] = {zone_at(bound, shown - DAY_S), zone_at(bound, shown + DAY_S)};
    int count = 0;
    for (int i = 0; i < (zones[0] == zones[1] ? 1 : 2); i++)
        if (zone_at(bound, shown - zones[i]) == zones[i])
            moments_ns[count++] = from_seconds(shown - zones[i]) + bound->fraction_ns;
    return count;
}

static bool refuse_skipped(const Bound *bound, GError **error) {
    return fail_usage(error, "the clocks skipped '%s' when summer time began; give a time before or after the change",
                      bound->text);
}

static bool settle_on_day(Bound *bound, int64_t day, int64_t now_ns, GError **error) {
    int64_t moments_ns[2];
    int count = moments_on(bound, day, moments_ns);
    if (!count)
        return refuse_skipped(bound, error);
    bound->ns = moments_ns[count == 2 && moments_ns[1] <= now_ns];
    return true;
}

static void settle_not_after(Bound *bound, int64_t limit_ns) {
    int64_t moments_ns[2];
    for (int64_t day = clock_at(bound, limit_ns) / DAY_S;; day--)
        for (int i = moments_on(bound, day, moments_ns); i-- > 0;)
            if ((bound->ns = moments_ns[i]) <= limit_ns)
                return;
}

static bool settle_not_before(Bound *bound, int64_t limit_ns, GError **error) {
    int64_t moments_ns[2], shown = clock_at(bound, limit_ns);
    for (int64_t day = shown / DAY_S;; day++) {
        int count = moments_on(bound, day, moments_ns);
        if (!count && day * DAY_S + bound->clock_s > shown)
            return refuse_skipped(bound, error);
        for (int i = 0; i < count; i++)
            if ((bound->ns = moments_ns[i]) >= limit_ns)
                return true;
    }
}

static const char *field(const GMatchInfo *match, const char *name) {
    g_autofree char *text = g_match_info_fetch_named(match, name);
    return g_intern_string(text ? text : "");
}

static int number(const GMatchInfo *match, const char *name) {
    return (int)g_ascii_strtoll(field(match, name), NULL, 10);
}

static bool refuse(const char *text, GError **error) {
    return fail_usage(error,
                      "'%s' is not a time; write 03:12, 'yesterday 23:00', '2026-01-31 14:00', '10m ago' or now,"
                      " or 90s from the run's start, or -5m from its end",
                      text);
}

static bool read_clock(const GMatchInfo *match, int64_t now_ns, Bound *bound, GError **error) {
    bound->is_clock = true;
    bound->clock_s = (number(match, "hour") * 60L + number(match, "minute")) * 60 + number(match, "second");
    bound->fraction_ns = llround(g_ascii_strtod(field(match, "fraction"), NULL) * 1e9);
    bound->has_zone = *field(match, "zone");
    bound->zone_s =
        (number(match, "zone_hours") * 60L + number(match, "zone_minutes")) * (*field(match, "zone") == '-' ? -60 : 60);
    bound->needs_day = !*field(match, "day");
    if (bound->needs_day)
        return true;
    if (!*field(match, "year"))
        return settle_on_day(bound, clock_at(bound, now_ns) / DAY_S - (*field(match, "yesterday") != 0), now_ns, error);
    g_autoptr(GDateTime) midnight =
        g_date_time_new_utc(number(match, "year"), number(match, "month"), number(match, "date"), 0, 0, 0);
    return midnight ? settle_on_day(bound, g_date_time_to_unix(midnight) / DAY_S, now_ns, error)
                    : refuse(bound->text, error);
}

#define DAY "(?<day>today|(?<yesterday>yesterday)|(?<year>\\d{4})-(?<month>\\d\\d)-(?<date>\\d\\d))"
#define CLOCK "(?<hour>[01]?\\d|2[0-3]):(?<minute>[0-5]\\d)(:(?<second>[0-5]\\d)(?<fraction>\\.\\d+)?)?"
#define ZONE " ?(?<zone>Z|UTC|[+-](?<zone_hours>[01]\\d)(:?(?<zone_minutes>[0-5]\\d))?)"

static bool read_bound(const char *text, Window recorded, int64_t now_ns, Bound *bound, GError **error) {
    bound->text = text;
    double ns;
    g_autofree char *age = g_str_has_suffix(text, " ago") ? g_strndup(text, strlen(text) - strlen(" ago")) : NULL;
    g_autoptr(GRegex) form =
        g_regex_new("^(?=.)(" DAY "($|( +|T)(?=.)))?(" CLOCK "(" ZONE ")?)?$", G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GTimeZone) local = g_time_zone_new_local();
    g_autoptr(GDateTime) other_iso_form = g_date_time_new_from_iso8601(text, local);
    if (g_regex_match(form, text, 0, &match))
        return read_clock(match, now_ns, bound, error);
    if (other_iso_form)
        bound->ns =
            from_seconds(g_date_time_to_unix(other_iso_form)) + g_date_time_get_microsecond(other_iso_form) * 1000L;
    else if (g_ascii_strcasecmp(text, "now") == 0)
        bound->ns = now_ns;
    else if (age && window_parse_duration(age, &ns))
        bound->ns = now_ns - within_reach(ns);
    else if (window_parse_duration(text + (*text == '-'), &ns))
        bound->ns = *text == '-' ? recorded.until_ns - within_reach(ns) : recorded.since_ns + within_reach(ns);
    else
        return refuse(text, error);
    return true;
}

bool window_parse(const char *since, const char *until, Window recorded, int64_t now_ns, Window *window,
                  GError **error) {
    Bound first = {.ns = WINDOW_NO_START}, last = {.ns = WINDOW_NO_END};
    if ((since && !read_bound(since, recorded, now_ns, &first, error)) ||
        (until && !read_bound(until, recorded, now_ns, &last, error)))
        return false;
    if (first.needs_day)
        settle_not_after(&first, last.is_clock && !last.needs_day ? MIN(last.ns, now_ns) : now_ns);
    if (last.needs_day && !first.is_clock)
        settle_not_after(&last, now_ns);
    else if (last.needs_day && !settle_not_before(&last, first.ns, error))
        return false;
    *window = (Window){first.ns, last.ns};
    return first.ns < last.ns ||
           fail_usage(error, "a time window must start before it ends, but '%s' is %s and '%s' is %s", since,
                      window_time_text(first.ns), until, window_time_text(last.ns));
}

static const char *time_text(int64_t ns, bool with_day, bool with_fraction, bool with_zone) {
    struct tm fields = local_time(ns / SECOND_NS);
    char clock[40];
    (void)strftime(clock, sizeof clock, with_day ? "%F %T" : "%T", &fields);
    g_autoptr(GString) text = g_string_new(clock);
    if (with_fraction)
        g_string_append_printf(text, ".%03ld", labs(ns % SECOND_NS) / 1000000);
    if (with_zone)
        g_string_append_printf(text, " %s", fields.tm_zone);
    return g_intern_string(text->str);
}

const char *window_time_text(int64_t ns) { return time_text(ns, true, false, true); }

const char *window_text(Window window) {
    struct tm first = local_time(window.since_ns / SECOND_NS), last = local_time(window.until_ns / SECOND_NS);
    bool is_short = window.until_ns - window.since_ns < 10 * SECOND_NS;
    bool days_differ = first.tm_yday != last.tm_yday || first.tm_year != last.tm_year;
    g_autofree char *text = g_strconcat(time_text(window.since_ns, true, is_short, first.tm_gmtoff != last.tm_gmtoff),
                                        " to ", time_text(window.until_ns, days_differ, is_short, true), NULL);
    return g_intern_string(text);
}
