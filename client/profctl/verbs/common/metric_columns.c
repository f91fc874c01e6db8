#include "client/profctl/verbs/common/metric_columns.h"

static bool has_part(const ChosenMetric *metric, const char *part) {
    return metric->name && (metric->has_callers || g_str_equal(part, "self"));
}

static TableColumn column_of(const ChosenMetric *metric, const char *heading, const char *part, const char *suffix,
                             bool is_shown) {
    return (TableColumn){heading, is_shown && has_part(metric, part) ? sql_format("%s_%s", part, suffix) : NULL,
                         metric_cell(metric), NULL};
}

TableColumn metric_amount_column(const ChosenMetric *metric, const char *part) {
    bool names_unit = metric->name && !metric_is_bytes(metric) && !g_str_equal(metric->unit, "count");
    g_autofree char *unit = text_for_terminal(names_unit ? metric->unit : "");
    const char *heading = sql_format("%s%s%s", g_str_equal(part, "self") ? "Self" : "Total", *unit ? " " : "", unit);
    TableColumn column = column_of(metric, heading, part, "amount", true);
    column.estimated_column = sql_format("%s_error", part);
    return column;
}

TableColumn metric_error_column(const ChosenMetric *metric, const char *part) {
    return column_of(metric, "+/-", part, "error", metric->is_estimated);
}

TableColumn metric_growth_column(const ChosenMetric *metric, const char *part) {
    TableColumn column = column_of(metric, g_str_equal(part, "self") ? "Self growth" : "Total growth", part, "growth",
                                   metric->growth_id);
    column.estimated_column = metric->is_estimated ? ALWAYS_ESTIMATED : NULL;
    return column;
}

TableColumn metric_calls_column(const ChosenMetric *metric) {
    return (TableColumn){"Calls", !metric->name || metric->is_default ? "calls" : NULL, CELL_NUMBER, NULL};
}
