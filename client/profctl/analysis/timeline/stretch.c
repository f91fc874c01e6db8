#include "client/profctl/analysis/timeline/stretch.h"

#include "client/profctl/analysis/timeline/clock.h"
#include "client/profctl/analysis/timeline/stretch.sql.h"
#include "client/profctl/analysis/window.h"
#include "schema/store/figures.h"

#define BEFORE_NS (5 * MINUTE_NS)

enum { MOST_INTERVALS = 30 }; /* on each side, which is enough to rank by */

static const double LEAST_RISE_CORES = 0.001;

const char *stretch_kind_name(UnusualKind kind) {
    static const char *const names[] = {
        [UNUSUAL_BUSY] = "busy", [UNUSUAL_PREEMPTED] = "preempted", [UNUSUAL_QUIET] = "quiet"};
    return names[kind];
}

static guint index_from(const GArray *loads, int64_t ns) {
    guint index = 0;
    while (index < loads->len && g_array_index(loads, Load, index).start_ns < ns)
        index++;
    return index;
}

/* Self times are read from the packed figures, which spares working out the totals of all callers. */
typedef struct {
    Database *database;
    const History *history;
    int figure;
    GHashTable *rises; /* of double, in cores; by twice a function's id, or one more than twice a stack's */
} Rises;

static void add_rise(GHashTable *rises, const void *key, double cores) {
    double *sum = g_hash_table_lookup(rises, key);
    if (!sum)
        g_hash_table_insert(rises, (void *)key, sum = g_new0(double, 1));
    *sum += cores;
}

static void add_moment(Rises *rises, int64_t at_ns, double weight) {
    sqlite3_stmt *row = history_query(rises->history, rises->database, sql_figures_at_moment, (Window){at_ns, at_ns});
    while (database_next_row(rises->database, row)) {
        g_autoptr(Figures) figures = figures_new();
        figures_add_packed(figures, sqlite3_column_value(row, 0));
        GHashTableIter all;
        g_hash_table_iter_init(&all, figures);
        for (const FigureRow *one; g_hash_table_iter_next(&all, (void **)&one, NULL);)
            if ((one->subject == OF_FUNCTION || one->subject == OF_STACK) && one->values[rises->figure])
                add_rise(rises->rises, GSIZE_TO_POINTER(2 * (gsize)one->id + (one->subject == OF_STACK)),
                         weight * (double)(int64_t)one->values[rises->figure] / sqlite3_column_double(row, 1));
    }
}

/* Adds the mean of some of those loads, times `sign`. */
static void add_loads(Rises *rises, guint first, guint end, double sign) {
    guint taken = MIN(end - first, MOST_INTERVALS);
    for (guint i = 0; i < taken; i++) {
        const Load *load =
            &g_array_index(rises->history->loads, Load, first + (2 * i + 1) * (end - first) / (2 * taken));
        add_moment(rises, load->start_ns + (load->end_ns - load->start_ns) / 2, sign / taken);
    }
}

/* By name, which is what runs have in common. */
static const char *name_largest(const Rises *rises) {
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    GHashTableIter all;
    g_hash_table_iter_init(&all, rises->rises);
    for (void *key, *cores; g_hash_table_iter_next(&all, &key, &cores);) {
        sqlite3_stmt *row =
            database_query(rises->database, sql_name_of_key, sql_named(":key", SQL_INT(GPOINTER_TO_SIZE(key))));
        while (database_next_row(rises->database, row))
            add_rise(by_name, sql_lasting_text(row, 0), *(double *)cores);
    }
    const char *largest = NULL;
    double most_cores = LEAST_RISE_CORES;
    g_hash_table_iter_init(&all, by_name);
    for (void *name, *cores; g_hash_table_iter_next(&all, &name, &cores);)
        if (*(double *)cores > most_cores) {
            most_cores = *(double *)cores;
            largest = name;
        }
    return largest;
}

const char *stretch_find_function(Database *database, const History *history, const Unusual *unusual) {
    static const int figures[] = {
        [UNUSUAL_BUSY] = SELF_CPU, [UNUSUAL_PREEMPTED] = SELF_PREEMPTED, [UNUSUAL_QUIET] = SELF_BLOCKED};
    const GArray *loads = history->loads;
    g_autoptr(GHashTable) table = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Rises rises = {database, history, figures[unusual->kind], table};
    guint first = index_from(loads, unusual->start_ns), end = index_from(loads, unusual->end_ns);
    add_loads(&rises, first, end, 1);
    if (first)
        add_loads(&rises, MIN(index_from(loads, unusual->start_ns - BEFORE_NS), first - 1), first, -1);
    else /* the recording begins with it */
        add_loads(&rises, end, index_from(loads, unusual->end_ns + BEFORE_NS), -1);
    return name_largest(&rises);
}

const char *stretch_shell_word(const char *text) {
    g_autofree char *quoted = g_shell_quote(text);
    return g_intern_string(g_regex_match_simple("^[\\w.,/@:-]+\\z", text, G_REGEX_RAW, 0) ? text : quoted);
}

/* The hour that comes twice when summer time ends needs its zone. */
static const char *time_option(int64_t ns) {
    const char *text = clock_text(ns, "%F %T");
    Window read;
    bool is_clear =
        window_parse(text, NULL, (Window){0}, unix_now_ns(), &read, NULL) && ABS(read.since_ns - ns) <= SECOND_NS;
    return is_clear ? text : clock_text(ns, "%F %T%z");
}

const char *stretch_command(Database *database, const History *history, const Unusual *unusual) {
    sqlite3_stmt *row = history_query(history, database, sql_run_option, (Window){unusual->start_ns, unusual->end_ns});
    const char *runs = "";
    while (database_next_row(database, row))
        runs = sql_lasting_text(row, 0);
    g_autofree char *command =
        g_strdup_printf("profctl explain --run %s --since '%s' --until '%s'", stretch_shell_word(runs),
                        time_option(unusual->start_ns), time_option(unusual->end_ns));
    return g_intern_string(command);
}
