/* The findings about memory that keeps growing. */
#include "client/profctl/analysis/explain/findings.h"
#include "client/profctl/analysis/explain/memory.sql.h"
#include "client/profctl/analysis/explain/words.h"
#include "client/profctl/analysis/memory/growth.h"
#include "client/profctl/analysis/memory/leaks.h"
#include "client/profctl/analysis/memory/series.h"
#include "client/profctl/analysis/memory/summary.h"
#include "client/profctl/analysis/timeline/clock.h"

#include <math.h>

enum { LEAST_LEAK_BYTES = 32000, LEAST_RSS_BYTES = 1000000, MOST_NAMED_CALLERS = 8 };
static const int64_t LAST_MOMENTS_NS = 2000000000; /* of a run, in which its processes clean up and end */

static const char *words_stack(const Program *program, int64_t stack_id) {
    sqlite3_stmt *row = database_query(program->database, sql_names_of_stack, sql_named(":stack", SQL_INT(stack_id)));
    const char *path = "";
    bool is_complete = false;
    for (int depth = 0; database_next_row(program->database, row); depth++) {
        const char *raw = words(program, "%s", (const char *)sqlite3_column_text(row, 0));
        const char *name = depth > MOST_NAMED_CALLERS ? "..." : words_name(program, &(TreeFunction){.name = raw});
        if (!is_complete)
            path = depth ? words(program, "%s > %s", name, path) : name;
        is_complete |= depth > MOST_NAMED_CALLERS || g_str_equal(raw, "main");
    }
    return path;
}

/* A window has its own ids for functions. */
static int64_t function_of(const Program *program, int64_t stack_id) {
    int64_t id = database_integer(program->database, sql_function_of_stack, sql_named(":stack", SQL_INT(stack_id)));
    return program->is_window
               ? database_integer(program->database, sql_function_in_window, sql_named(":function", SQL_INT(id)))
               : id;
}

/* Lines are stored by function and not by stack, so one is named only if the function has no other. */
static const char *words_line(const Program *program, int64_t run, const char *metric, int64_t stack_id) {
    sqlite3_stmt *row = database_query(program->database, sql_only_line, sql_named(":run", SQL_INT(run)),
                                       sql_named(":metric", SQL_TEXT(metric)), sql_named(":stack", SQL_INT(stack_id)));
    const char *text = "";
    while (database_next_row(program->database, row)) {
        g_autofree char *file = g_path_get_basename((const char *)sqlite3_column_text(row, 0));
        text = words(program, " (%s:%d)", words_escaped(program, file), sqlite3_column_int(row, 1));
    }
    return text;
}

static const char *words_rate(const Program *program, double bytes_per_s) {
    return bytes_per_s >= 1000 ? words(program, "%s a second", memory_bytes(llround(bytes_per_s), false))
                               : words(program, "%s an hour", memory_bytes(llround(bytes_per_s * 3600), false));
}

static Finding describe_leak(const Program *program, int64_t run, const char *metric, const Leak *leak) {
    const char *path = words_stack(program, leak->stack_id);
    const TreeFunction *function = program_function(program, function_of(program, leak->stack_id));
    const char *details = words(
        program, "It went from %s to %s in %s, and has not levelled off.\n%s %s",
        memory_bytes(leak->first_bytes, leak->is_estimated), memory_bytes(leak->last_bytes, leak->is_estimated),
        words_time(program, (double)leak->duration_ns),
        leak->stack_count > 1 ? words(program, "The largest of its %u stacks:", leak->stack_count) : "Stack:", path);
    return (Finding){.kind = FINDING_LEAK,
                     .function = function,
                     .path = path,
                     .headline = words(program, "Memory %s in %s%s keeps growing, by about %s.",
                                       g_str_equal(metric, "live_bytes") ? "allocated" : "mapped",
                                       words_name(program, function), words_line(program, run, metric, leak->stack_id),
                                       words_rate(program, leak->bytes_per_s)),
                     .details = details,
                     .live_bytes = leak->last_bytes,
                     .bytes_per_s = llround(leak->bytes_per_s)};
}

/* What a process has not freed stays live when it ends, so a series of short processes looks like a leak. */
static int64_t left_by_ended_processes(Database *database, int64_t run, const char *metric) {
    return database_integer(database, sql_fill(sql_left_by_ended_processes, "metric", metric),
                            sql_named(":run", SQL_INT(run)), sql_named(":last_moments_ns", SQL_INT(LAST_MOMENTS_NS)));
}

static int fastest_first(const void *one, const void *other) {
    const Finding *a = one, *b = other;
    return (a->bytes_per_s < b->bytes_per_s) - (a->bytes_per_s > b->bytes_per_s);
}

/* Returns whether some growth was left out because processes that have ended may explain it. */
static bool add_leaks(const Program *program, int64_t run, Window window, GArray *findings) {
    static const char *const levels[] = {"live_bytes", "live_mapped_bytes"};
    bool has_doubt = false;
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
        g_autoptr(GArray) leaks = leaks_find(program->database, run, levels[i], window, LEAST_LEAK_BYTES);
        int64_t left_bytes = leaks->len ? left_by_ended_processes(program->database, run, levels[i]) : 0;
        for (const Leak *leak = (const Leak *)leaks->data; leak < (const Leak *)leaks->data + leaks->len; leak++)
            if (leak->last_bytes - leak->first_bytes > 2 * left_bytes)
                g_array_append_vals(findings, (Finding[]){describe_leak(program, run, levels[i], leak)}, 1);
            else
                has_doubt = true;
    }
    g_array_sort(findings, fastest_first);
    return has_doubt;
}

static bool describe_rss(const Program *program, const GArray *series, bool has_heap, Finding *finding) {
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(GrowthPoint));
    for (guint i = 0; i < series->len; i++) {
        const MemoryPoint *point = &g_array_index(series, MemoryPoint, i);
        if (point->rss_bytes != MEMORY_UNKNOWN)
            g_array_append_vals(points, &(GrowthPoint){point->time.until_ns, point->rss_bytes}, 1);
    }
    const GrowthPoint *first = (const GrowthPoint *)points->data;
    double rate = growth_rate(first, points->len, LEAST_RSS_BYTES);
    if (rate <= 0)
        return false;
    const GrowthPoint *last = first + points->len - 1;
    const char *cause =
        has_heap
            ? "No stack's live bytes grow along with it. Look for fragmentation, an allocator of the"
              " program's own, mapped files, or more threads or processes."
            : "To see who holds it, record with 'profctl record --heap', or run a linked program with PROFD_HEAP=1.";
    *finding = (Finding){
        .kind = FINDING_RSS,
        .headline = words(program, "The resident memory (RSS) keeps growing, by about %s.", words_rate(program, rate)),
        .details = words(program, "It went from %s to %s in %s, and has not levelled off.\n%s",
                         memory_bytes(first->bytes, false), memory_bytes(last->bytes, false),
                         words_time(program, (double)(last->at_ns - first->at_ns)), cause),
        .live_bytes = last->bytes,
        .bytes_per_s = llround(rate)};
    return true;
}

static const char *words_for_no_leak(const Program *program, const GArray *series, bool has_doubt) {
    if (has_doubt)
        return "Live bytes grow, but that may be only what processes had not freed when they ended;"
               " 'profctl query memory processes' tells them apart.";
    if (series->len + 1 < GROWTH_LEAST_POINTS)
        return "Too little time was recorded to tell whether memory keeps growing;"
               " 'profctl query memory --sort live' shows what was not freed.";
    const MemoryPoint *first = (const MemoryPoint *)series->data, *last = first + series->len - 1, *busy = last;
    while (busy > first && busy->allocations <= 0)
        busy--;
    if (last - busy < 2 || busy - first + 2 < GROWTH_LEAST_POINTS)
        return "No stack's live bytes keep growing.";
    return words(
        program,
        "No stack's live bytes keep growing now, but a leak shows only under load, and nothing was allocated in the"
        " last %s. To judge the time before, add --until '%s'.",
        words_time(program, (double)(last->time.until_ns - busy->time.until_ns)),
        clock_text(busy->time.until_ns, "%F %T"));
}

static bool has_fallen(const MemoryPoint *point, bool has_heap) {
    return has_heap ? point->live_bytes < point[-1].live_bytes : point->rss_bytes < point[-1].rss_bytes;
}

/* Many programs free everything as they exit, which would hide what had grown until then. */
static void drop_clean_up(Database *database, const GArray *runs, bool has_heap, GArray *series, Window *window) {
    int64_t end_ns = database_integer(database, sql_end_of_run,
                                      sql_named(":run", SQL_INT(g_array_index(runs, int64_t, runs->len - 1))));
    for (guint i = series->len; end_ns && i-- > 1;) {
        const MemoryPoint *point = &g_array_index(series, MemoryPoint, i);
        if (point->time.until_ns < end_ns - LAST_MOMENTS_NS)
            break;
        if (has_fallen(point, has_heap)) {
            window->until_ns = point->time.since_ns;
            g_array_set_size(series, i);
        }
    }
}

void findings_of_memory(const Program *program, unsigned limit, GArray *findings) {
    Window window;
    g_autoptr(GArray) runs = series_runs_of(program->database, program->run, &window);
    g_autoptr(GArray) series = runs && !program->is_imported ? series_read(program->database, runs, window) : NULL;
    if (!series)
        return;
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Finding));
    bool has_heap = memory_has_heap(program->database, program->run), has_doubt = false;
    if (series->len)
        drop_clean_up(program->database, runs, has_heap, series, &window);
    for (guint i = 0; has_heap && i < runs->len; i++)
        has_doubt |= add_leaks(program, g_array_index(runs, int64_t, i), window, found);
    findings_add_first(program, found, limit, "growing stack", findings);
    Finding last = {.kind = FINDING_NOTE};
    if (!found->len && (has_doubt || !describe_rss(program, series, has_heap, &last)) && has_heap)
        last.headline = words_for_no_leak(program, series, has_doubt);
    if (last.headline)
        g_array_append_val(findings, last);
}
