/* The subject that prints a run's stacks as a tree. */
#include "client/profctl/verbs/common/metric_columns.h"
#include "client/profctl/verbs/common/share.h"
#include "client/profctl/verbs/common/subjects.h"
#include "client/profctl/verbs/query/branches.h"

#include <math.h>
#include <string.h>

enum { DEEPEST_INDENT = 40 };

typedef struct {
    const Question *question;
    const Branches *branches;
    const char *row_sql;
    Renderer *renderer;
    GString *stack;
    bool has_cuts;
} Printer;

static SqlValue figure(int64_t value) { return value == BRANCH_UNKNOWN ? SQL_NULL : SQL_INT(value); }

/* Past the deepest indent, a number gives the depth. */
static char *label_of(const Branch *branch) {
    GString *label = g_string_new(NULL);
    g_string_append_printf(label, "%*s", 2 * (int)MIN(branch->depth - 1, DEEPEST_INDENT), "");
    if (branch->depth - 1 > DEEPEST_INDENT)
        g_string_append_printf(label, "%u: ", branch->depth);
    g_string_append(label, branch->name);
    if (branch->hidden_children)
        g_string_append_printf(label, " [+%u]", branch->hidden_children);
    return g_string_free(label, FALSE);
}

static bool adds_up(const ChosenMetric *metric) { return !metric->name || metric->adds_up; }

static void print_branch(Printer *printer, const Branch *branch) {
    const Question *question = printer->question;
    int64_t whole = branch_at(printer->branches, 0)->weight;
    g_autofree char *label = NULL;
    g_autofree char *share = NULL;
    if (question->format == FORMAT_TABLE) {
        label = label_of(branch);
        share = whole && adds_up(&question->metric)
                    ? g_strdup_printf("%.1f%%", 100.0 * (double)branch->weight / (double)whole)
                    : NULL;
        printer->has_cuts |= branch->hidden_children > 0;
    }
    sqlite3_stmt *row = database_query(
        question->database, printer->row_sql, SQL_INT(question->run), SQL_INT(branch->depth),
        SQL_TEXT(label ? label : branch->name), SQL_TEXT(label ? share : printer->stack->str), figure(branch->calls),
        figure(branch->total), figure(branch->self), SQL_INT(branch->estimated), SQL_INT(branch->self_estimated),
        branch->function_id ? SQL_INT(branch->function_id) : SQL_NULL, SQL_INT(llround(sqrt(branch->total_variance))),
        SQL_INT(llround(sqrt(branch->self_variance))), SQL_INT(branch->growth));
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

bool answer_tree(Question *question, GError **error) {
    if (!question_settle_sort(question, SORT_TOTAL, error) || !share_add_up(question, SHARE_OF_STACKS, error))
        return false;
    g_auto(Branches) branches = branches_grow(question);
    const ChosenMetric *metric = &question->metric;
    const TableColumn all_columns[] = {
        {"Total", time_total_column(question->time), CELL_DURATION, "estimated"},
        {"Self", time_self_column(question->time), CELL_DURATION, "self_estimated"},
        METRIC_COLUMNS(metric, "total"),
        METRIC_COLUMNS(metric, "self"),
        metric_growth_column(metric, "total"),
        {"Share", adds_up(metric) ? "share" : NULL, CELL_NUMBER, NULL},
        metric_calls_column(metric),
        {"Function", "function", CELL_TEXT, NULL},
        {0},
    };
    Listing listing = {.noun = "stacks", .columns = all_columns};
    listing.rows =
        sql_format("SELECT ?1 AS run_id, ?2 AS depth, ?3 AS function, ?4 AS %s, ?5 AS calls, ?6 AS %s, ?7 AS %s,"
                   " ?8 AS estimated, ?9 AS self_estimated, ?10 AS function_id%s%s",
                   question->format == FORMAT_TABLE ? "share" : "stack",
                   metric->name ? "total_amount" : time_total_column(question->time),
                   metric->name ? "self_amount" : time_self_column(question->time),
                   metric->name ? ", ?11 AS total_error, ?12 AS self_error" : "",
                   metric->growth_id ? ", ?13 AS total_growth" : "");
    g_autofree TableColumn *columns = question_columns(question, &listing);
    sqlite3_stmt *shape = database_query(question->database, listing.rows);
    if (!database_check(question->database, error))
        return false;
    g_autoptr(GString) stack = g_string_new(NULL);
    Printer printer = {question,     &branches,
                       listing.rows, renderer_new(question->output, question->format, columns, shape),
                       stack,        false};
    print_depth_first(&printer);
    if (printer.has_cuts)
        listing.if_any = "[+N] counts the callees left out; see them with --limit, --depth, or 'query tree FUNCTION'";
    return question_conclude(question, &listing, renderer_finish(printer.renderer), branches.wanted, error);
}
