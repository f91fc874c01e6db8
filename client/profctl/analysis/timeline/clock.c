#include "client/profctl/analysis/timeline/clock.h"

#include <glib.h>
#include <math.h>
#include <time.h>

static struct tm local_time(int64_t ns) {
    struct tm fields = {0};
    localtime_r(&(time_t){(ns + SECOND_NS / 2) / SECOND_NS}, &fields);
    return fields;
}

int64_t clock_zone_ns(int64_t ns) { return local_time(ns).tm_gmtoff * SECOND_NS; }

const char *clock_text(int64_t ns, const char *format) {
    g_autoptr(GTimeZone) zone = g_time_zone_new_offset((gint32)(clock_zone_ns(ns) / SECOND_NS));
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc((ns + SECOND_NS / 2) / SECOND_NS);
    g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, zone);
    g_autofree char *text = g_date_time_format(local, format);
    return g_intern_string(text);
}

const char *clock_length_text(int64_t ns) {
    static const struct {
        const char *name;
        int64_t ns, from_ns;
    } units[] = {{"d", DAY_NS, 2 * DAY_NS},
                 {"h", HOUR_NS, HOUR_NS - MINUTE_NS / 2},
                 {"min", MINUTE_NS, 100 * SECOND_NS},
                 {"s", SECOND_NS, INT64_MIN}};
    size_t unit = 0;
    while (ns < units[unit].from_ns)
        unit++;
    double count = (double)ns / (double)units[unit].ns;
    g_autofree char *text =
        g_strdup_printf("%g %s", count < 10 ? round(count * 10) / 10 : round(count), units[unit].name);
    return g_intern_string(text);
}
