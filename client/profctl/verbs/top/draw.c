#include "client/profctl/verbs/top/draw.h"

#include "client/profctl/analysis/times.h"
#include "client/profctl/output/render.h"
#include "client/profctl/verbs/top/terminal.h"
#include "client/profctl/verbs/top/text.h"
#include "schema/common/units.h"

#include <curses.h>
#include <math.h>
#include <string.h>

enum {
    CELL_WIDTH = 10,
    NAME_WIDTH = 24, /* columns of figures give way until names have this much */
    KIND_WIDTH = 8,
    DETAIL_LINES = 4,
    STALE_S = 8,        /* a sleeping program is stored only every 5 s */
    WATCH_STALE_S = 25, /* and a watched one every 10 s */
    COLUMN_PER_CALL = FIGURE_COUNT,
    COLUMN_GROWTH,
    COLUMN_COUNT,
};

#define ACCENT COLOR_PAIR(COLOUR_ACCENT)
#define WARNING (COLOR_PAIR(COLOUR_WARNING) | A_BOLD)

/* The lines that are still free: from `top` up to `bottom`. */
typedef struct {
    int top, bottom;
} Area;

static int height_of(const Area *area) { return area->bottom - area->top; }

/* All text reaches the terminal through here. It fills the line, and never wraps. */
G_GNUC_PRINTF(3, 4) static void put_line(int y, attr_t style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *text = text_printable(raw);
    text[text_bytes_within(text, COLS)] = '\0';
    attrset(style);
    mvaddstr(y, 0, text);
    for (int x = text_width(text); x < COLS; x++)
        addch(' ');
}

/* Breaks at spaces where it can. */
static void put_paragraph(Area *area, attr_t style, const char *raw) {
    g_autofree char *text = text_printable(raw);
    for (const char *at = text; height_of(area) > 0; at += *at == ' ') {
        size_t length = text_bytes_within(at, COLS);
        const char *space = at[length] ? memrchr(at, ' ', length + 1) : NULL;
        length = space && space > at + length / 2 ? (size_t)(space - at) : length;
        put_line(area->top++, style, "%.*s", (int)length, at);
        at += length;
        if (!*at)
            return;
    }
}

static char *fit_name(const char *name, int width) {
    g_autofree char *printable = text_printable(name);
    return text_shorten_name(printable, width);
}

static char *format_time(double ns, bool is_estimated) {
    if (isnan(ns))
        return g_strdup("-");
    g_autofree char *text = format_duration((int64_t)CLAMP(ns, 0, 9e18));
    return g_strconcat(is_estimated && ns > 0 ? "~" : "", text, NULL);
}

/* Whole while the cell has room for it. */
static char *format_count(double count, bool is_rate, bool is_estimated) {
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

static char *format_age(int64_t ns) {
    int64_t seconds = ns / 1000000000;
    if (seconds < 60)
        return format_duration(ns);
    return g_strdup_printf("%ld:%02ld:%02ld", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

static char *format_amount(const ChosenMetric *metric, double amount, bool is_rate, bool is_estimated,
                           const char *sign) {
    if (isnan(amount))
        return g_strdup("-");
    g_autofree char *text = metric_is_bytes(metric) ? format_bytes(llround(fmin(fabs(amount), 9e18)))
                                                    : format_count(fabs(amount), is_rate, false);
    return g_strconcat(is_estimated && amount != 0 ? "~" : "", amount < 0 ? "-" : amount > 0 ? sign : "", text, NULL);
}

static char *format_metric_cell(const State *state, const Row *row, int column) {
    bool is_rate = column == COLUMN_GROWTH || (!state_shows_totals(state) && !state_shows_level(state));
    int figure = column == COLUMN_GROWTH ? (int)state_sort(state) : column;
    if (row->kind != ROW_FUNCTION && figure == FIGURE_SELF)
        return g_strdup("");
    double amount = !is_rate ? row->totals[figure] : state->data->span_ns > 0 ? row->rates[figure] : NAN;
    return format_amount(&state->data->metric, amount, is_rate,
                         figure == FIGURE_SELF ? row->self_is_estimated : row->is_estimated,
                         column == COLUMN_GROWTH ? "+" : "");
}

static char *format_cell(const State *state, const Row *row, int column) {
    if (state->data->metric.name)
        return format_metric_cell(state, row, column);
    bool is_rate = !state_shows_totals(state), is_rough = is_rate && row->rates_are_estimated;
    const double *figures = is_rate ? row->rates : row->totals;
    bool is_wait = column == FIGURE_BLOCKED || column == FIGURE_PREEMPTED;
    if (row->kind != ROW_FUNCTION && (column == FIGURE_SELF || is_wait))
        return g_strdup("");
    if (is_rate && state->data->span_ns <= 0)
        return g_strdup("-");
    if (column == FIGURE_CALLS)
        return format_count(figures[column], is_rate, is_rough);
    bool is_estimated = is_rough || is_wait || (column == FIGURE_SELF ? row->self_is_estimated : row->is_estimated);
    if (column == COLUMN_PER_CALL)
        return format_time(figures[FIGURE_CALLS] > 0 ? figures[FIGURE_TOTAL] / figures[FIGURE_CALLS] : NAN,
                           is_estimated);
    if (!is_rate || isnan(figures[column]))
        return format_time(figures[column], is_estimated);
    double share = state->data->time_rate > 0 ? MIN(figures[column] / state->data->time_rate, 1) : 0;
    return g_strdup_printf("%s%.1f%%", is_estimated && share > 0 ? "~" : "", 100 * share);
}

typedef struct {
    bool shows[COLUMN_COUNT];
    bool shows_kinds;
    int name_width;
} Columns;

/* Since the start or now, so that the column stays while a busy machine has a quiet second. */
static bool has_notable_preemption(const Data *data) {
    for (int of_rates = 0; of_rates <= 1; of_rates++) {
        double preempted = 0, cpu = 0;
        for (guint i = 0; i < data->functions->len; i++) {
            const Row *row = data->functions->pdata[i];
            const double *figures = of_rates ? row->rates : row->totals;
            if (isnan(figures[FIGURE_PREEMPTED]))
                continue;
            preempted += figures[FIGURE_PREEMPTED];
            cpu += figures[FIGURE_SELF] - figures[FIGURE_BLOCKED] - figures[FIGURE_PREEMPTED];
        }
        if (times_preemption_is_notable(preempted, cpu))
            return true;
    }
    return false;
}

static bool is_wanted(const State *state, const RunSummary *run, int column) {
    const ChosenMetric *metric = &state->data->metric;
    if (column == COLUMN_GROWTH)
        return metric->rule == METRIC_LEVEL && !state_shows_totals(state);
    if (metric->name)
        return column == FIGURE_SELF || column == FIGURE_TOTAL;
    if (column == FIGURE_PREEMPTED)
        return column == (int)state_sort(state) || has_notable_preemption(state->data);
    return column != FIGURE_BLOCKED || run->is_sampled;
}

static Columns choose_columns(const State *state, const RunSummary *run) {
    const int by_worth[] = {state_sort(state), FIGURE_SELF,      FIGURE_TOTAL,    FIGURE_CALLS,
                            FIGURE_BLOCKED,    FIGURE_PREEMPTED, COLUMN_PER_CALL, COLUMN_GROWTH};
    Columns columns = {.shows_kinds = state_level(state)->focus_id};
    columns.name_width = COLS - 2 - (columns.shows_kinds ? KIND_WIDTH : 0);
    for (size_t i = 0; i < G_N_ELEMENTS(by_worth); i++) {
        int column = by_worth[i];
        bool fits = columns.name_width - CELL_WIDTH >= (i == 0 ? 4 : NAME_WIDTH);
        if (fits && !columns.shows[column] && is_wanted(state, run, column)) {
            columns.shows[column] = true;
            columns.name_width -= CELL_WIDTH;
        }
    }
    return columns;
}

static void draw_headings(const State *state, const Columns *columns, int y) {
    bool are_rates = state->data->metric.name && !state_shows_totals(state) && !state_shows_level(state);
    int sorted = state_sorts_by_growth(state) ? COLUMN_GROWTH : (int)state_sort(state);
    const char *headings[] = {are_rates ? "Total/s" : "Total",
                              are_rates ? "Self/s" : "Self",
                              state->data->is_split ? "Blocked" : "Waiting",
                              "Preempted",
                              state_shows_totals(state) ? "Calls" : "Calls/s",
                              "Per call",
                              "Growth/s"};
    const char *mark = state->is_reversed ? "^" : "*";
    g_autoptr(GString) line = g_string_new(NULL);
    for (int column = 0; column < COLUMN_COUNT; column++) {
        bool is_sorted = !state->sorts_by_name && column == sorted;
        g_autofree char *heading = g_strconcat(is_sorted ? mark : "", headings[column], NULL);
        if (columns->shows[column])
            g_string_append_printf(line, "%*s", CELL_WIDTH, heading);
    }
    put_line(y, ACCENT | A_REVERSE, "%s  %*s%sFunction", line->str, columns->shows_kinds ? KIND_WIDTH : 0, "",
             state->sorts_by_name ? mark : "");
}

static void draw_row(const State *state, const Columns *columns, const Row *row, int y) {
    static const char *const kinds[] = {[ROW_CALLER] = "caller", [ROW_FUNCTION] = "======", [ROW_CALLEE] = "callee"};
    g_autoptr(GString) line = g_string_new(NULL);
    for (int column = 0; column < COLUMN_COUNT; column++)
        if (columns->shows[column]) {
            g_autofree char *cell = format_cell(state, row, column);
            g_string_append_printf(line, "%*s", CELL_WIDTH, cell);
        }
    g_string_append(line, "  ");
    if (columns->shows_kinds)
        g_string_append_printf(line, "%-*s", KIND_WIDTH, kinds[row->kind]);
    bool is_selected = row == state_selected(state);
    if (is_selected)
        line->str[0] = '>';
    g_autofree char *name = fit_name(row->name, columns->name_width);
    attr_t style = (is_selected ? A_REVERSE : 0) | (columns->shows_kinds && row->kind == ROW_FUNCTION ? A_BOLD : 0);
    put_line(y, style, "%s%s", line->str, name);
}

static void scroll_to_selection(State *state, Cursor *cursor, int count, int height) {
    state->page_rows = height = MAX(height, 1);
    cursor->first_shown = CLAMP(cursor->first_shown, cursor->selected - height + 1, cursor->selected);
    cursor->first_shown = MAX(MIN(cursor->first_shown, count - height), 0);
}

static char *format_status(const RunSummary *run) {
    if (run->is_running)
        return g_strdup(run->is_watched ? "watched" : "running");
    return run->exit_status < 0 ? g_strdup("ended") : g_strdup_printf("exited %d", run->exit_status);
}

static char *format_command(const RunSummary *run) {
    const char *command = run->command ? run->command : "-";
    return run->label ? g_strdup_printf("[%s] %s", run->label, command) : g_strdup(command);
}

static void draw_title(const State *state, const RunSummary *run, int y) {
    g_autofree char *status = format_status(run);
    g_autofree char *age = format_age(run->duration_ns);
    g_autofree char *command = format_command(run);
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "Run %ld  %s %s %s  ", run->id, status, run->is_running ? "for" : "after", age);
    if (run->pid)
        g_string_append_printf(line, "pid %ld  ", run->pid);
    guint others = state->data->running_count - run->is_running;
    if (others)
        g_string_append_printf(line, "(%u more running: Tab)  ", others);
    put_line(y, A_BOLD, "%s%s", line->str, command);
}

static void describe_memory(const RunSummary *run, GString *line) {
    g_autofree char *now = format_bytes(run->rss_bytes), *peak = format_bytes(run->peak_rss_bytes);
    if (run->rss_bytes)
        g_string_append_printf(line, "; RSS %s", now);
    if (run->peak_rss_bytes)
        g_string_append_printf(line, "%s %s%s", run->rss_bytes ? ", peak" : "; peak RSS",
                               run->is_peak_least ? ">=" : "", peak);
}

static void describe_metric(const Data *data, GString *line) {
    const ChosenMetric *metric = &data->metric;
    g_autofree char *amount = format_amount(metric, (double)metric->amount, false, metric->error, "");
    if (metric->name)
        g_string_append_printf(line, "%s: %s%s; ", metric->name, amount, metric->adds_up ? "" : ", rows do not add up");
    else if (data->wanted_metric)
        g_string_append_printf(line, "No %s in this run; ", data->wanted_metric);
}

static void draw_summary(const State *state, const RunSummary *run, int y) {
    const Data *data = state->data;
    const Level *level = state_level(state);
    g_autoptr(GString) line = g_string_new(state->is_frozen ? "Frozen (f); " : "");
    describe_metric(data, line);
    if (state_shows_totals(state))
        g_string_append(line, "Totals since the start");
    else if (data->span_ns > 0)
        g_string_append_printf(line, "Now: the last %.1f s", (double)data->span_ns / 1e9);
    else
        g_string_append(line, "Now: measuring");
    if (level->focus_id)
        g_string_append(line, "; callers and callees");
    else if (level->search->len)
        g_string_append_printf(line, "; %u of %u functions", state->rows->len, data->functions->len);
    else
        g_string_append_printf(line, "; %u function%s", data->functions->len, plural(data->functions->len));
    if (level->search->len)
        g_string_append_printf(line, " with '%s'", level->search->str);
    if (!run->is_timed && !data->metric.name)
        g_string_append(line, "; calls were only counted");
    else if (!state_shows_totals(state) && data->overhead_rate > data->time_rate / 100)
        g_string_append_printf(line, "; ~%.0f%% in hooks", 100 * data->overhead_rate / data->time_rate);
    if (run->was_paused)
        g_string_append(line, "; pauses left out");
    if (run->is_incomplete)
        g_string_append(line, "; incomplete");
    describe_memory(run, line);
    put_line(y, A_NORMAL, "%s", line->str);
}

static void draw_details(const State *state, const Row *row, Area area) {
    const Details *details = &state->data->details;
    attrset(ACCENT);
    mvhline(area.top++, 0, '-', COLS);
    g_autofree char *p50 = format_time(details->p50_ns, details->is_estimated);
    g_autofree char *p99 = format_time(details->p99_ns, details->is_estimated);
    g_autofree char *max = format_time(details->max_ns, details->is_estimated);
    g_autofree char *times = g_strdup_printf("p50 %s  p99 %s  max %s  ", p50, p99, max);
    g_autofree char *place = fit_name(details->place ? details->place : "", COLS - (int)strlen(times));
    put_line(--area.bottom, A_NORMAL, "%s%s", times, place);
    g_autofree char *name = fit_name(row->name, (COLS - 1) * height_of(&area));
    for (const char *at = name; *at && height_of(&area) > 0; at += text_bytes_within(at, COLS))
        put_line(area.top++, A_BOLD, "%s", at);
}

static void draw_functions(State *state, const RunSummary *run, Area area) {
    Level *level = state_level(state);
    Columns columns = choose_columns(state, run);
    if (height_of(&area) >= 3)
        draw_title(state, run, area.top++);
    if (height_of(&area) >= 4)
        draw_summary(state, run, area.top++);
    if (height_of(&area) >= 2)
        draw_headings(state, &columns, area.top++);
    const Row *selected = state_selected(state);
    if (!selected) {
        put_paragraph(&area, A_NORMAL,
                      state->data->functions->len ? "No function matches. Esc clears the search."
                      : run->is_running           ? "No calls or samples yet."
                                                  : "This run has no calls or samples.");
        return;
    }
    if (height_of(&area) >= 2 * DETAIL_LINES) {
        draw_details(state, selected, (Area){area.bottom - DETAIL_LINES, area.bottom});
        area.bottom -= DETAIL_LINES;
    }
    scroll_to_selection(state, &level->cursor, (int)state->rows->len, height_of(&area));
    for (guint i = (guint)level->cursor.first_shown; i < state->rows->len && height_of(&area) > 0; i++)
        draw_row(state, &columns, state->rows->pdata[i], area.top++);
}

static void draw_nothing_running(const State *state, Area area) {
    put_paragraph(&area, A_BOLD, "Nothing is running.");
    area.top++;
    put_paragraph(&area, A_NORMAL,
                  "A program appears here when it starts under 'profctl record -- COMMAND',"
                  " or after 'profd start' if it was built with 'profctl flags'.");
    area.top++;
    if (state->data->runs->len) {
        const RunSummary *latest = &g_array_index(state->data->runs, RunSummary, 0);
        g_autofree char *command = format_command(latest);
        g_autofree char *offer = g_strdup_printf("Enter shows the latest, run %ld: %s", latest->id, command);
        put_paragraph(&area, A_NORMAL, offer);
        area.top++;
    }
    g_autofree char *source = g_strconcat("Reading ", state->data->path, NULL);
    put_paragraph(&area, A_NORMAL, source);
}

static void draw_runs(State *state, Area area) {
    const GArray *runs = state->data->runs;
    if (height_of(&area) >= 2)
        put_line(area.top++, ACCENT | A_REVERSE, " %5s  %-10s %9s %9s %8s  %s", "Run", "State", "Time", "Peak RSS",
                 "PID", "Command");
    if (!runs->len)
        put_paragraph(&area, A_NORMAL, "No runs yet.");
    scroll_to_selection(state, &state->run_cursor, (int)runs->len, height_of(&area));
    for (int i = state->run_cursor.first_shown; i < (int)runs->len && height_of(&area) > 0; i++) {
        const RunSummary *run = &g_array_index(runs, RunSummary, i);
        g_autofree char *status = format_status(run);
        g_autofree char *age = format_age(run->duration_ns);
        g_autofree char *pid = run->pid ? g_strdup_printf("%ld", run->pid) : g_strdup("-");
        g_autofree char *command = format_command(run);
        g_autofree char *bytes = run->peak_rss_bytes ? format_bytes(run->peak_rss_bytes) : g_strdup("-");
        g_autofree char *peak = g_strconcat(run->peak_rss_bytes && run->is_peak_least ? ">=" : "", bytes, NULL);
        bool is_selected = i == state->run_cursor.selected;
        put_line(area.top++, is_selected ? A_REVERSE : A_NORMAL, "%c%5ld  %-10s %9s %9s %8s  %s",
                 is_selected ? '>' : ' ', run->id, status, age, peak, pid, command);
    }
}

static char *format_cores(double cores, int decimals) {
    return isnan(cores) ? g_strdup("-") : g_strdup_printf("%.*f%%", decimals, 100 * cores);
}

static void draw_services(State *state, Area area) {
    const GArray *services = state->data->services;
    if (height_of(&area) >= 2)
        put_line(area.top++, ACCENT | A_REVERSE, " %9s %7s %10s %12s  %s", "RSS", "CPU", "Processes", "profd's CPU",
                 "Watched service");
    if (!services->len)
        put_paragraph(&area, A_NORMAL, "Nothing is watched. Begin with 'profctl watch NAME'.");
    scroll_to_selection(state, &state->service_cursor, (int)services->len, height_of(&area));
    for (int i = state->service_cursor.first_shown; i < (int)services->len && height_of(&area) > 0; i++) {
        const Service *service = &g_array_index(services, Service, i);
        g_autofree char *cpu = format_cores(service->cpu_cores, 1), *cost = format_cores(service->daemon_cpu_cores, 2);
        g_autofree char *processes = format_count(service->processes, false, false);
        const RunSummary *run = data_run(state->data, service->run_id);
        g_autofree char *rss = run && run->rss_bytes ? format_bytes(run->rss_bytes) : g_strdup("-");
        bool is_selected = i == state->service_cursor.selected;
        put_line(area.top++, is_selected ? A_REVERSE : A_NORMAL, "%c%9s %7s %10s %12s  %s  (%s%s)",
                 is_selected ? '>' : ' ', rss, cpu, processes, cost, service->name, service->remark,
                 service->run_id ? "" : "; nothing is stored yet");
    }
}

static void draw_help(State *state, Area area) {
    static const char *const help[] = {
        "Keys",
        "  Up Down j k   Select a function; PgUp, PgDn and End go further",
        "  Home          Select the first row, whichever function is there",
        "  Enter Right   Show the selected function's callers and callees",
        "  Esc Left      Clear the search, or go back",
        "  /             Search names; Enter keeps the search",
        "  s t w p c n i Sort by self, total, blocked, preempted, calls, name; invert",
        "  a             Switch between now and all the time since the start",
        "  m d           Show the next metric, such as live_bytes; sort by its growth",
        "  f             Freeze the figures, or let them go on",
        "  r W Tab       List the runs; list the watched services; go to the next run",
        "  T             Count and time the selected function's calls, or end that",
        "  q Ctrl-C      Quit",
        "",
        "Columns",
        "  Total         Time with callees; for now, as a share of all threads' time",
        "  Self          Time without callees and hooks",
        "  Blocked       The part of Self that was asleep or in I/O, in a sampled run",
        "  Preempted     The part of Self that was waiting for a core",
        "  Per call      Total time divided by calls",
        "  p50 p99 max   Durations of the selected function's calls since the start",
        "  caller callee Rows with only the calls between it and the ====== function",
        "  ~ - * ^       An estimate; unknown; the sorted column; the same inverted",
    };
    int count = G_N_ELEMENTS(help), *first = &state->help_cursor.first_shown;
    state->page_rows = MAX(height_of(&area), 1);
    *first = MAX(MIN(*first, count - height_of(&area)), 0);
    for (int i = *first; i < count && height_of(&area) > 0; i++)
        put_line(area.top++, help[i][0] == ' ' ? A_NORMAL : A_BOLD, "%s", help[i]);
}

/* The most needed come first, since a narrow terminal cuts the line. */
static char *format_keys(const State *state, const RunSummary *run) {
    if (state->screen == SCREEN_HELP)
        return g_strdup("q quit  Esc back  Up Down scroll");
    if (state->screen == SCREEN_RUNS || state->screen == SCREEN_SERVICES)
        return g_strdup("q quit  ? help  Enter show  Esc back");
    const char *services = state->data->services->len ? "W services  " : "";
    if (!run)
        return g_strconcat("q quit  ? help  ", services, "r runs", NULL);
    const Level *level = state_level(state);
    return g_strconcat("q quit  ? help  ", level->focus_id || level->search->len ? "Esc back  " : "", "Enter open  ",
                       run->is_running && run->is_sampled ? "T trace  " : "", services,
                       "/ search  s t c sort  m metric  ",
                       !run->is_running      ? ""
                       : state->wants_totals ? "a now  "
                                             : "a totals  ",
                       "r runs", NULL);
}

static void draw_search(const State *state, int y) {
    g_autofree char *search = text_printable(state_level(state)->search->str);
    const char *end = search;
    while (*end && text_width(end) > COLS - 2)
        end = g_utf8_next_char(end);
    put_line(y, A_NORMAL, "/%s", end);
    move(y, 1 + text_width(end));
}

static char *format_trace(const Trace *trace) {
    g_autofree char *name = fit_name(trace->function ? trace->function : "it", MAX(COLS / 3, NAME_WIDTH));
    if (trace->stage == TRACE_STARTING)
        return g_strdup_printf("Putting probes into %s...", name);
    if (trace->stage == TRACE_ENDING)
        return g_strdup_printf("Taking the probes out of %s...", name);
    if (trace->stage == TRACE_RUNNING)
        return g_strdup_printf("Tracing %s in %u process%s (T ends it)", name, trace->process_count,
                               trace->process_count == 1 ? "" : "es");
    if (trace->calls || (trace->run_id && !trace->problem))
        return g_strdup_printf("Traced %s; 'profctl explain --run %ld' has more", name, trace->run_id);
    return trace->problem ? g_strdup_printf("Cannot trace %s: %s", name, trace->problem)
                          : g_strdup_printf("The trace of %s ended before it began", name);
}

static char *format_traced_calls(const Trace *trace) {
    if (!trace->calls)
        return g_strdup_printf("No calls%s; those that were inlined or had begun before are not counted",
                               trace_is_active(trace) ? " yet" : "");
    bool is_partial = trace->timed_share < 0.99; /* a call that is still open has no duration yet */
    g_autofree char *calls = format_count((double)trace->calls, false, false);
    g_autofree char *rate = format_count(trace->calls_per_s, true, false);
    g_autofree char *p50 = format_time(trace->p50_ns, false), *p99 = format_time(trace->p99_ns, false);
    g_autofree char *max = format_time(trace->max_ns, false);
    GString *line = g_string_new(NULL);
    g_string_printf(line, "%s call%s  ", calls, plural(trace->calls));
    if (trace->stage == TRACE_RUNNING && !isnan(trace->calls_per_s))
        g_string_append_printf(line, "%s/s  ", rate);
    g_string_append_printf(line, "p50 %s  p99 %s  max %s", p50, p99, max);
    if (is_partial)
        g_string_append_printf(line, "  (%.0f%% were timed)", floor(100 * trace->timed_share));
    return g_string_free(line, FALSE);
}

static void draw_trace(const Trace *trace, Area *area) {
    if (trace->stage == TRACE_NONE || height_of(area) < 2)
        return;
    g_autofree char *headline = format_trace(trace);
    bool has_failed = trace->stage == TRACE_ENDED && trace->problem && !trace->calls;
    put_paragraph(area, has_failed ? WARNING : ACCENT | A_BOLD, headline);
    if (has_failed || trace->stage == TRACE_STARTING)
        return;
    g_autofree char *calls = format_traced_calls(trace);
    if (trace->run_id)
        put_paragraph(area, ACCENT, calls);
    if (trace->problem)
        put_paragraph(area, WARNING, trace->problem);
}

static char *format_warning(const State *state, const RunSummary *run) {
    if (state->data->problem)
        return g_strdup(state->data->problem);
    gint64 silent_s = state->data->silent_us / G_USEC_PER_SEC;
    if (run && run->is_running && silent_s >= (run->is_watched ? WATCH_STALE_S : STALE_S))
        return g_strdup_printf("Nothing new was stored for %ld s; see 'profd status'", silent_s);
    const GString *gaps = state->data->gaps;
    return run && gaps->len && state->screen == SCREEN_FUNCTIONS ? g_strdup_printf("Run %ld%s", run->id, gaps->str)
                                                                 : NULL;
}

void draw(State *state) {
    attrset(A_NORMAL);
    erase();
    const RunSummary *run = state_run(state);
    Area area = {0, LINES};
    bool has_key_line = LINES >= 5 || state->is_typing;
    area.bottom -= has_key_line;
    g_autofree char *warning = format_warning(state, run);
    if (warning && height_of(&area) >= 2)
        put_paragraph(&area, WARNING, warning);
    draw_trace(state->trace, &area);
    if (state->screen == SCREEN_HELP)
        draw_help(state, area);
    else if (state->screen == SCREEN_RUNS)
        draw_runs(state, area);
    else if (state->screen == SCREEN_SERVICES)
        draw_services(state, area);
    else if (run)
        draw_functions(state, run, area);
    else
        draw_nothing_running(state, area);
    g_autofree char *keys = format_keys(state, run);
    if (state->is_typing)
        draw_search(state, LINES - 1);
    else if (has_key_line)
        put_line(LINES - 1, ACCENT | A_REVERSE, "%s", keys);
    curs_set(state->is_typing);
    refresh();
}
