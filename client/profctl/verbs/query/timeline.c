/* The subject that shows the use of the cores over time, and when it was unusual. */
#include "client/profctl/analysis/timeline/timeline.h"

#include "client/profctl/analysis/timeline/clock.h"
#include "client/profctl/analysis/timeline/stretch.h"
#include "client/profctl/verbs/common/subjects.h"
#include "client/profctl/verbs/query/timeline.sql.h"
#include "schema/common/name_fit.h"
#include "schema/common/units.h"

#include <math.h>

enum { USUAL_ROWS = 30, BAR_WIDTH = 24 };

static const double SMALLEST_SCALE = 0.1; /* in cores, so that an idle service's noise fills no bar */

static double cores_of(const TimelineRow *row, double ns) { return ns / (double)row->recorded_ns; }

static const char *command_of(const Question *question, const Stretch *stretch) {
    return question->named_database
               ? sql_format("%s --db %s", stretch->command, stretch_shell_word(question->named_database))
               : stretch->command;
}

static void print_data(const Question *question, const Timeline *timeline) {
    Renderer *renderer = NULL;
    for (guint i = 0; i < timeline->rows->len; i++) {
        const TimelineRow *row = &g_array_index(timeline->rows, TimelineRow, i);
        const Stretch *stretch = row->stretch;
        sqlite3_stmt *values = database_query(
            question->database, sql_row, sql_named(":start", SQL_TEXT(clock_text(row->time.since_ns, "%FT%T%:z"))),
            sql_named(":start_ns", SQL_INT(row->time.since_ns)), sql_named(":end_ns", SQL_INT(row->time.until_ns)),
            sql_named(":recorded_ns", SQL_INT(row->recorded_ns)),
            sql_named(":cpu_ns", row->recorded_ns ? SQL_INT(llround(row->cpu_ns)) : SQL_NULL),
            sql_named(":preempted_ns", row->recorded_ns ? SQL_INT(llround(row->preempted_ns)) : SQL_NULL),
            sql_named(":missing_ns", SQL_INT(row->missing_ns)), sql_named(":missing", SQL_TEXT(row->missing)),
            sql_named(":unusual", SQL_TEXT(stretch ? stretch_kind_name(stretch->unusual.kind) : NULL)),
            sql_named(":usual_ns",
                      stretch ? SQL_INT(llround(stretch->unusual.usual_cores * (double)row->recorded_ns)) : SQL_NULL),
            sql_named(":function", SQL_TEXT(stretch ? stretch->function : NULL)),
            sql_named(":command", SQL_TEXT(stretch ? command_of(question, stretch) : NULL)),
            sql_named(":rss_bytes", SQL_INT(row->rss_bytes)));
        while (database_next_row(question->database, values))
            renderer_add(renderer ? renderer
                                  : (renderer = renderer_new(question->output, question->format, NULL, values)),
                         values);
    }
    if (renderer)
        renderer_finish(renderer);
}

static const char *percent_text(double cores) { return sql_format("%.*f%%", cores < 0.0995, 100 * cores); }

static char *format_note(FILE *output, const TimelineRow *row) {
    g_autofree char *function = row->stretch && row->stretch->function
                                    ? name_fit(NULL, row->stretch->function, terminal_width(output) / 4)
                                    : NULL;
    if (row->stretch)
        return g_strdup_printf("! %s%s%s", stretch_kind_name(row->stretch->unusual.kind), function ? ": " : "",
                               function ? function : "");
    if (row->missing && row->recorded_ns)
        return g_strdup_printf("(for %s: %s)", clock_length_text(row->missing_ns), row->missing);
    return row->missing ? g_strdup_printf("(%s)", row->missing) : g_strdup("");
}

static void print_row(FILE *output, const TimelineRow *row, const char *day, double scale, bool shows_rss) {
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%-10s %s  %7s", day, clock_text(row->time.since_ns, "%T"),
                    clock_length_text(row->time.until_ns - row->time.since_ns));
    g_autofree char *rss = row->rss_bytes ? format_bytes(row->rss_bytes) : g_strdup("-");
    if (shows_rss)
        g_string_append_printf(line, "  %7s", rss);
    if (row->recorded_ns) {
        double cpu = cores_of(row, row->cpu_ns), preempted = cores_of(row, row->preempted_ns);
        g_string_append_printf(line, "  %5s  %9s  ", percent_text(cpu), percent_text(preempted));
        long running = lround(BAR_WIDTH * cpu / scale), all = lround(BAR_WIDTH * (cpu + preempted) / scale);
        for (long i = 0; i < BAR_WIDTH + 2; i++)
            g_string_append_c(line, i < running ? '#' : i < all ? '+' : ' ');
    } else {
        g_string_append_printf(line, "  %5s  %9s  ", "-", "-");
    }
    g_autofree char *note = format_note(output, row), *safe = text_for_terminal(note);
    fprintf(output, "%s\n", g_strchomp(g_string_append(line, safe)->str));
}

static void print_stretch(const Question *question, const Stretch *stretch) {
    static const char *const rises[] = {
        [UNUSUAL_BUSY] = "CPU time", [UNUSUAL_PREEMPTED] = "waiting", [UNUSUAL_QUIET] = "blocked time"};
    const Unusual *unusual = &stretch->unusual;
    fprintf(question->output, "\n! %s for %s from %s: %s %s, where %s is usual\n", stretch_kind_name(unusual->kind),
            clock_length_text(unusual->end_ns - unusual->start_ns), clock_text(unusual->start_ns, "%F %T"),
            unusual->kind == UNUSUAL_PREEMPTED ? "waiting for a core" : "CPU", percent_text(unusual->cores),
            percent_text(unusual->usual_cores));
    g_autofree char *function = stretch->function ? text_for_terminal(stretch->function) : NULL;
    if (function)
        fprintf(question->output, "  The %s rose most in %s\n", rises[unusual->kind], function);
    g_autofree char *command = text_for_terminal(command_of(question, stretch));
    fprintf(question->output, "  %s\n", command);
}

static void print_table(const Question *question, const Timeline *timeline) {
    const TimelineRow *rows = (const TimelineRow *)timeline->rows->data, *end = rows + timeline->rows->len;
    double scale = SMALLEST_SCALE;
    for (const TimelineRow *row = rows; row < end; row++)
        if (row->recorded_ns)
            scale = MAX(scale, cores_of(row, row->cpu_ns + row->preempted_ns));
    bool shows_rss = false;
    for (const TimelineRow *row = rows; row < end; row++)
        shows_rss |= row->rss_bytes > 0;
    fprintf(question->output, "%-19s  %7s%s  %5s  %9s\n", "From", "For", shows_rss ? "      RSS" : "", "CPU",
            "Preempted");
    const char *last_day = "";
    for (const TimelineRow *row = rows; row < end; row++) {
        const char *day = clock_text(row->time.since_ns, "%F");
        print_row(question->output, row, g_str_equal(day, last_day) ? "" : day, scale, shows_rss);
        last_day = day;
    }
    for (guint i = 0; i < timeline->stretches->len; i++)
        print_stretch(question, &g_array_index(timeline->stretches, Stretch, i));
}

static void conclude(const Question *question, const Timeline *timeline) {
    const TimelineRow *rows = (const TimelineRow *)timeline->rows->data;
    guint count = timeline->stretches->len;
    remark("%s, %s: %s%s", timeline->name,
           window_text((Window){rows->time.since_ns, rows[timeline->rows->len - 1].time.until_ns}),
           count ? sql_format("%u unusual stretch%s", count, count == 1 ? "" : "es") : "nothing unusual",
           question->format == FORMAT_TABLE ? "; 100% is one core; # is CPU time and + waiting for a core" : "");
    for (guint i = 0; i < timeline->caveats->len; i++)
        remark("warning: %s", (const char *)timeline->caveats->pdata[i]);
}

bool answer_timeline(Question *question, GError **error) {
    Database *database = question->database;
    Window window;
    g_autoptr(GArray) ids = question_runs_over_time(question, &window, error);
    if (!ids)
        return false;
    g_auto(Timeline) timeline;
    timeline_read(&timeline, database, ids, window, question->is_limit_given ? question->limit : USUAL_ROWS);
    if (!database_check(database, error))
        return false;
    if (!timeline.rows->len)
        return fail(error,
                    "no CPU time of %s is stored for that time; a timeline needs a run that was sampled, and"
                    " 'profctl query runs' shows when each went on",
                    timeline.name);
    (question->format == FORMAT_TABLE ? print_table : print_data)(question, &timeline);
    fflush(question->output);
    conclude(question, &timeline);
    return database_check(database, error);
}
