#include "schema/common/units.h"

#include <math.h>

char *format_duration(int64_t ns) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double value = (double)ns;
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        value /= 1000;
    int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    return g_strdup_printf("%.*f %s", decimals, value, units[unit]);
}

char *format_bytes(int64_t bytes) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    double value = fabs((double)bytes);
    size_t unit = 0;
    for (; value >= 999.5; unit++)
        value /= 1000;
    int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    return g_strdup_printf("%s%.*f %s", bytes < 0 ? "-" : "", decimals, value, units[unit]);
}

char *format_fraction(double fraction) {
    return fraction > 0 && fraction < 0.0005 ? g_strdup("<0.1%") : g_strdup_printf("%.1f%%", 100 * fraction);
}
