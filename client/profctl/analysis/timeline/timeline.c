#include "client/profctl/analysis/timeline/timeline.h"

#include "client/profctl/analysis/lookup.h"
#include "client/profctl/analysis/timeline/clock.h"
#include "client/profctl/analysis/timeline/stretch.h"
#include "client/profctl/analysis/timeline/timeline.sql.h"
#include "client/profctl/analysis/window.h"

enum {
    MOST_NAMED_STRETCHES = 30, /* each takes a pass over some minutes of functions */
    OWN_ROW_PART = 4,          /* an absence of a quarter of a row has its own */
};

#define SHORTEST_ABSENCE_NS SECOND_NS /* one run takes over from another within this */

static Window close_ends(Database *database, const GArray *ids, Window window) {
    g_autofree char *list = lookup_id_list(ids);
    sqlite3_stmt *row = database_query(database, sql_extent, sql_named(":ids", SQL_TEXT(list)));
    while (database_next_row(database, row)) {
        int64_t first_ns = sqlite3_column_int64(row, 0), last_ns = sqlite3_column_int64(row, 1);
        window.since_ns = window.since_ns == WINDOW_NO_START ? first_ns : window.since_ns;
        window.until_ns =
            window.until_ns == WINDOW_NO_END ? last_ns : MIN(window.until_ns, MAX(last_ns, unix_now_ns()));
    }
    return window;
}

static const char *name_runs(Database *database, const GArray *ids) {
    g_autofree char *list = lookup_id_list(ids);
    sqlite3_stmt *row = database_query(database, sql_name, sql_named(":ids", SQL_TEXT(list)));
    const char *name = "";
    while (database_next_row(database, row))
        name = sql_lasting_text(row, 0);
    return name;
}

static void add_caveats(GPtrArray *caveats, Database *database, const History *history, Window shown) {
    sqlite3_stmt *row = history_query(history, database, sql_open_gaps, shown);
    while (database_next_row(database, row))
        g_ptr_array_add(caveats, (char *)sql_lasting_text(row, 0));
}

static int64_t choose_row_length(Window window, int64_t wanted_rows, guint load_count) {
    static const int64_t lengths_s[] = {1,   2,   5,    10,   20,   30,    60,    120,  300,
                                        600, 900, 1800, 3600, 7200, 10800, 21600, 43200};
    if (wanted_rows < 0)
        return 1;
    int64_t least_ns = (window.until_ns - window.since_ns) / MAX(MIN(wanted_rows, load_count), 1);
    for (size_t i = 0; i < G_N_ELEMENTS(lengths_s); i++)
        if (lengths_s[i] * SECOND_NS >= least_ns)
            return lengths_s[i] * SECOND_NS;
    return (least_ns + DAY_NS - 1) / DAY_NS * DAY_NS;
}

static int64_t middle_of(const Load *load) { return load->start_ns + (load->end_ns - load->start_ns) / 2; }

/* As every window does, it takes the loads whose middle is inside, or else those that it lies in. */
static void choose_loads(const GArray *loads, Window window, guint *first, guint *end) {
    const Load *all = (const Load *)loads->data;
    for (*first = 0; *first < loads->len && middle_of(&all[*first]) < window.since_ns;)
        ++*first;
    for (*end = *first; *end < loads->len && middle_of(&all[*end]) < window.until_ns;)
        ++*end;
    if (*first < *end)
        return;
    *first -= *first > 0 && all[*first - 1].end_ns > window.since_ns;
    *end += *end < loads->len && all[*end].start_ns < window.until_ns;
}

static int largest_first(const void *one, const void *other) {
    double a = unusual_size(&(*(Stretch *const *)one)->unusual), b = unusual_size(&(*(Stretch *const *)other)->unusual);
    return (a < b) - (a > b);
}

static void find_stretches(GArray *stretches, Database *database, const History *history, Window shown) {
    g_autoptr(GArray) found = unusual_find((const Load *)history->loads->data, history->loads->len, history->rate_hz);
    for (guint i = 0; i < found->len; i++) {
        const Unusual *unusual = &g_array_index(found, Unusual, i);
        if (unusual->end_ns > shown.since_ns && unusual->start_ns < shown.until_ns)
            g_array_append_vals(stretches, &(Stretch){*unusual, NULL, stretch_command(database, history, unusual)}, 1);
    }
    g_autoptr(GPtrArray) by_size = g_ptr_array_new();
    for (guint i = 0; i < stretches->len; i++)
        g_ptr_array_add(by_size, &g_array_index(stretches, Stretch, i));
    g_ptr_array_sort(by_size, largest_first);
    for (guint i = 0; i < MIN(by_size->len, MOST_NAMED_STRETCHES); i++) {
        Stretch *stretch = by_size->pdata[i];
        stretch->function = stretch_find_function(database, history, &stretch->unusual);
    }
}

/* Makes the rows, from the earliest on. */
typedef struct {
    Timeline *timeline;
    const Absence *absence;                 /* the next; the last has no end */
    const Stretch *stretch, *stretches_end; /* the next that has not ended */
    int64_t cell;                           /* which row of the local day the last one is */
    int64_t longest_absence_ns;             /* in the last row */
} Maker;

static TimelineRow *last_row(const Maker *maker) {
    GArray *rows = maker->timeline->rows;
    return rows->len ? &g_array_index(rows, TimelineRow, rows->len - 1) : NULL;
}

static TimelineRow *add_row(Maker *maker, int64_t since_ns, const Stretch *stretch) {
    g_array_append_vals(maker->timeline->rows, &(TimelineRow){.time.since_ns = since_ns, .stretch = stretch}, 1);
    maker->longest_absence_ns = 0;
    return last_row(maker);
}

static void add_absences(Maker *maker, Window time) {
    for (; time.since_ns < time.until_ns && maker->absence->time.since_ns < time.until_ns; maker->absence++) {
        Window part = {MAX(maker->absence->time.since_ns, time.since_ns),
                       MIN(maker->absence->time.until_ns, time.until_ns)};
        int64_t length_ns = part.until_ns - part.since_ns;
        TimelineRow *row = last_row(maker);
        if (length_ns >= SHORTEST_ABSENCE_NS) {
            bool goes_on = row && !row->recorded_ns && g_str_equal(row->missing, maker->absence->cause);
            bool is_part =
                row && row->recorded_ns && !row->stretch && length_ns < maker->timeline->row_ns / OWN_ROW_PART;
            if (!goes_on && !is_part)
                row = add_row(maker, part.since_ns, NULL);
            row->time.until_ns = part.until_ns;
            row->missing_ns += length_ns;
            row->missing = length_ns > maker->longest_absence_ns ? maker->absence->cause : row->missing;
            maker->longest_absence_ns = MAX(maker->longest_absence_ns, length_ns);
        }
        if (maker->absence->time.until_ns >= time.until_ns)
            return;
    }
}

static void add_load(Maker *maker, const Load *load) {
    while (maker->stretch < maker->stretches_end && maker->stretch->unusual.end_ns <= load->start_ns)
        maker->stretch++;
    const Stretch *stretch = maker->stretch < maker->stretches_end && maker->stretch->unusual.start_ns <= load->start_ns
                                 ? maker->stretch
                                 : NULL;
    int64_t row_ns = maker->timeline->row_ns, cell = (middle_of(load) + clock_zone_ns(middle_of(load))) / row_ns;
    bool stays_whole = stretch && stretch->unusual.end_ns - stretch->unusual.start_ns <= row_ns;
    TimelineRow *row = last_row(maker);
    if (!row || !row->recorded_ns || row->stretch != stretch || (cell != maker->cell && !stays_whole))
        row = add_row(maker, load->start_ns, stretch);
    maker->cell = cell;
    row->time.until_ns = load->end_ns;
    row->recorded_ns += load->end_ns - load->start_ns;
    row->cpu_ns += load->cpu_ns;
    row->preempted_ns += load->preempted_ns;
    row->rss_bytes = MAX(row->rss_bytes, load->rss_bytes);
}

void timeline_read(Timeline *timeline, Database *database, const GArray *ids, Window window, int64_t wanted_rows) {
    window = close_ends(database, ids, window);
    *timeline = (Timeline){g_array_new(FALSE, FALSE, sizeof(TimelineRow)), g_array_new(FALSE, FALSE, sizeof(Stretch)),
                           0, name_runs(database, ids), g_ptr_array_new()};
    if (database_has_failed(database) || window.since_ns >= window.until_ns)
        return;
    g_auto(History) history;
    history_read(&history, database, ids,
                 (Window){window.since_ns - UNUSUAL_CONTEXT_NS, window.until_ns + UNUSUAL_CONTEXT_NS});
    if (!history.loads->len)
        return;
    const Load *loads = (const Load *)history.loads->data;
    guint first, end;
    choose_loads(history.loads, window, &first, &end);
    Window shown = first < end ? (Window){loads[first].start_ns, loads[end - 1].end_ns} : window;
    timeline->row_ns = choose_row_length(shown, wanted_rows, end - first);
    find_stretches(timeline->stretches, database, &history, shown);
    add_caveats(timeline->caveats, database, &history, shown);
    const Stretch *stretches = (const Stretch *)timeline->stretches->data;
    Maker maker = {
        timeline, (const Absence *)history.absences->data, stretches, stretches + timeline->stretches->len, 0, 0};
    int64_t at_ns = window.since_ns;
    for (const Load *load = loads + first; load < loads + end; at_ns = load++->end_ns) {
        add_absences(&maker, (Window){at_ns, load->start_ns});
        add_load(&maker, load);
    }
    add_absences(&maker, (Window){at_ns, window.until_ns});
}

void timeline_clear(Timeline *timeline) {
    g_clear_pointer(&timeline->caveats, g_ptr_array_unref);
    g_clear_pointer(&timeline->rows, g_array_unref);
    g_clear_pointer(&timeline->stretches, g_array_unref);
}
