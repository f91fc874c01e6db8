/* The subject that prints a run's stacks as a tree. */
#include "client/profctl/analysis/totals/branches.h"
#include "client/profctl/verbs/common/metric_columns.h"
#include "client/profctl/verbs/common/subjects.h"
#include "client/profctl/verbs/query/tree.sql.h"

#include <math.h>
#include <string.h>

enum { WIDEST_INDENT = 80, NARROW_WIDTH = 80, FIGURES_AND_NAME_WIDTH = 66 };

typedef struct {
    const Question *question;
    const Branches *branches;
    const char *row_sql;
    int64_t whole; /* of the branches' weights; 0 if they have no shares */
    bool knows_idle_time;
    Renderer *renderer;
    GString *stack;
    bool has_cuts;
} Printer;

static SqlValue if_known(bool is_known, int64_t value) { return is_known ? SQL_INT(value) : SQL_NULL; }

static SqlValue figure(int64_t value) { return if_known(value != TREE_UNKNOWN, value); }

/* Past the deepest indent, a number gives the depth. */
static char *indent_of(const Branch *branch, size_t width) {
    size_t room = width ? MAX(width, NARROW_WIDTH) - FIGURES_AND_NAME_WIDTH : WIDEST_INDENT;
    size_t step = room < WIDEST_INDENT / 2 ? 1 : 2, deepest = MIN(room, WIDEST_INDENT) / step;
    return branch->depth - 1 > deepest ? g_strdup_printf("%*s%u: ", (int)(deepest * step), "", branch->depth)
                                       : g_strnfill(step * (branch->depth - 1), ' ');
}

static void print_branch(Printer *printer, const Branch *branch) {
    const Question *question = printer->question;
    g_autofree char *indent =
        question->format == FORMAT_TABLE ? indent_of(branch, terminal_width(question->output)) : NULL;
    bool has_time = branch->total != TREE_UNKNOWN, has_idle = has_time && printer->knows_idle_time;
    printer->has_cuts |= indent && branch->hidden_children;
    sqlite3_stmt *row = database_query(
        question->database, printer->row_sql, sql_named(":run", SQL_INT(question->run)),
        sql_named(":depth", SQL_INT(branch->depth)), sql_named(":function", SQL_TEXT(branch->name)),
        sql_named(":function_id", if_known(branch->function_id, branch->function_id)),
        sql_named(":stack", SQL_TEXT(indent ? NULL : printer->stack->str)), sql_named(":indent", SQL_TEXT(indent)),
        sql_named(":hidden", SQL_INT(branch->hidden_children)), sql_named(":calls", figure(branch->calls)),
        sql_named(":total", figure(branch->total)), sql_named(":self", figure(branch->self)),
        sql_named(":weight", SQL_INT(branch->weight)), sql_named(":whole", SQL_INT(printer->whole)),
        sql_named(":estimated", SQL_INT(branch->estimated)),
        sql_named(":self_estimated", SQL_INT(branch->self_estimated)),
        sql_named(":wall_total", if_known(has_time, branch->total_time.wall)),
        sql_named(":wall_self", if_known(has_time, branch->self_time.wall)),
        sql_named(":idle_total", if_known(has_idle, branch->total_time.idle)),
        sql_named(":idle_self", if_known(has_idle, branch->self_time.idle)),
        sql_named(":total_error", SQL_INT(llround(sqrt(branch->total_variance)))),
        sql_named(":self_error", SQL_INT(llround(sqrt(branch->self_variance)))),
        sql_named(":growth", SQL_INT(branch->growth)));
    while (database_next_row(question->database, row))
        renderer_add(printer->renderer, row);
}

static void print_depth_first(Printer *printer) {
    GString *stack = printer->stack;
    for (guint index = branch_at(printer->branches, 0)->first_child; index;) {
        const Branch *branch = branch_at(printer->branches, index);
        g_string_append(g_string_append(stack, branch->parent ? ";" : ""), branch->name);
        print_branch(printer, branch);
        for (index = branch->first_child; !index && branch->depth;
             branch = branch_at(printer->branches, branch->parent)) {
            g_string_truncate(stack, stack->len - strlen(branch->name) - (branch->parent != 0));
            index = branch->next_sibling;
        }
    }
}

/* The columns keep their order for scripts, so that those of work come after those of wall time. */
static const char *row_sql(const Question *question) {
    const ChosenMetric *metric = &question->metric;
    bool is_work = !metric->name && question->time == TIME_WORK;
    const char *figures = is_work ? sql_wall_times
                                  : sql_fill(sql_figures, "total", totals_figure(question, "total"), "self",
                                             totals_figure(question, "self"));
    const char *more = metric->name ? sql_format("%s%s", sql_errors, metric->growth_id ? sql_growth : "")
                       : is_work    ? sql_work_times
                                    : "";
    return sql_fill(sql_row, "figures", figures, "more", more, "share",
                    question->sort == SORT_CALLS ? "calls_share" : "total_share", "for_table",
                    question->format == FORMAT_TABLE ? sql_fill(sql_for_table, "is_work", is_work ? "1" : "0") : "");
}

bool answer_tree(Question *question, GError **error) {
    g_auto(RunTotals) totals = {0};
    if (!question_settle_sort(question, SORT_TOTAL, error) || !totals_open(&totals, question, TOTALS_OF_TREE, error))
        return false;
    g_auto(Branches) branches = branches_grow(question, totals.tree);
    const ChosenMetric *metric = &question->metric;
    bool is_by_calls = question->sort == SORT_CALLS;
    int64_t whole = is_by_calls ? branch_at(&branches, 0)->weight : totals.whole;
    TableColumn calls = metric_calls_column(metric);
    calls.column = branches.has_calls ? calls.column : NULL;
    const TableColumn all_columns[] = {
        {"Total", time_total_column(question->time), CELL_DURATION, "is_total_estimated"},
        METRIC_COLUMNS(metric, "total"),
        {"Total%", whole && !is_by_calls ? "total_share" : NULL, CELL_SHARE, NULL},
        {"Self", time_self_column(question->time), CELL_DURATION, "is_self_estimated"},
        METRIC_COLUMNS(metric, "self"),
        metric_growth_column(metric, "total"),
        {"Share", whole && is_by_calls ? "calls_share" : NULL, CELL_SHARE, NULL},
        calls,
        {"Function", "function", CELL_FUNCTION, NULL},
        {0},
    };
    Listing listing = {.noun = "stacks",
                       .columns = all_columns,
                       .rows = row_sql(question),
                       .idle = totals.idle_text,
                       .whole = is_by_calls && whole
                                    ? sql_format("%ld calls, and a share includes those beneath", whole)
                                    : totals.whole_text};
    g_autofree TableColumn *columns = question_columns(question, &listing);
    sqlite3_stmt *shape = database_query(question->database, listing.rows);
    if (!database_check(question->database, error))
        return false;
    g_autoptr(GString) stack = g_string_new(NULL);
    Printer printer = {.question = question,
                       .branches = &branches,
                       .row_sql = listing.rows,
                       .whole = whole,
                       .knows_idle_time = question_is_sampled(question),
                       .renderer = question_renderer(question, columns, shape),
                       .stack = stack};
    print_depth_first(&printer);
    if (printer.has_cuts)
        listing.if_any = "[+N] counts the callees left out; see them with --limit, --depth, or 'query tree FUNCTION'";
    return question_conclude(question, &listing, renderer_finish(printer.renderer), branches.wanted, error);
}
