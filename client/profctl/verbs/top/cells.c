#include "client/profctl/verbs/top/cells.h"

#include "schema/common/units.h"

char *format_time(double ns, bool is_estimated) {
    if (isnan(ns))
        return g_strdup("-");
    g_autofree char *text = format_duration((int64_t)CLAMP(ns, 0, 9e18));
    return g_strconcat(is_estimated && ns > 0 ? "~" : "", text, NULL);
}

/* Whole while the cell has room for it. */
char *format_count(double count, bool is_rate, bool is_estimated) {
    static const char *const units[] = {"", "k", "M", "G", "T", "P", "E"};
    if (isnan(count))
        return g_strdup("-");
    size_t unit = 0;
    if (count >= (is_rate ? 99999.5 : 1e9))
        for (; count >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
            count /= 1000;
    int decimals = unit ? (count < 99.95) + (count < 9.995) : is_rate && count > 0 && count < 9.95;
    return g_strdup_printf("%s%.*f%s", is_estimated && count > 0 ? "~" : "", decimals, count, units[unit]);
}

char *format_share(double part, double whole, bool is_estimated) {
    if (isnan(part))
        return g_strdup("-");
    g_autofree char *text = format_fraction(whole > 0 ? part / whole : 0);
    return g_strconcat(is_estimated && part > 0 && *text != '<' ? "~" : "", text, NULL);
}

char *format_amount(const ChosenMetric *metric, double amount, bool is_rate, bool is_estimated, const char *sign) {
    if (isnan(amount))
        return g_strdup("-");
    g_autofree char *text = metric_is_bytes(metric) ? format_bytes(llround(fmin(fabs(amount), 9e18)))
                                                    : format_count(fabs(amount), is_rate, false);
    return g_strconcat(is_estimated && amount != 0 ? "~" : "", amount < 0 ? "-" : amount > 0 ? sign : "", text, NULL);
}

char *format_age(int64_t ns) {
    int64_t seconds = ns / 1000000000;
    if (seconds < 60)
        return format_duration(ns);
    return g_strdup_printf("%ld:%02ld:%02ld", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

char *format_status(const RunSummary *run) {
    if (run->is_running)
        return g_strdup(run->is_watched ? "watched" : "running");
    return run->exit_status < 0 ? g_strdup("ended") : g_strdup_printf("exited %d", run->exit_status);
}

char *format_command(const RunSummary *run) {
    const char *command = run->command ? run->command : "-";
    return run->label ? g_strdup_printf("[%s] %s", run->label, command) : g_strdup(command);
}
