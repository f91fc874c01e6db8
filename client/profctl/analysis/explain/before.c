/* The findings about a time window: what rose in it, against the time before it. */
#include "client/profctl/analysis/caveats.h"
#include "client/profctl/analysis/diff/origin.h"
#include "client/profctl/analysis/explain/before.sql.h"
#include "client/profctl/analysis/explain/findings.h"
#include "client/profctl/analysis/explain/rises.h"
#include "client/profctl/analysis/explain/words.h"
#include "client/profctl/analysis/run_choice.h"
#include "client/profctl/analysis/run_window.h"

/* The time before is as long as the window, and at least this long, so that it has enough samples. */
static const int64_t SHORTEST_BEFORE_NS = 600 * (int64_t)1000000000;
static const double TELLING_IDLE_NS = 100e6; /* a second */
enum { MOST_STEPS = 6 };

static void add(GArray *findings, FindingKind kind, const char *headline, const char *details) {
    Finding finding = {.kind = kind, .headline = headline, .details = details};
    g_array_append_val(findings, finding);
}

static const char *name_of(const Program *program, const TreeStack *stack) {
    return words_name(program, &(TreeFunction){.name = stack->function->name});
}

static bool is_libc(const TreeStack *stack) {
    static const char *const prefixes[] = {"libc.so", "libc-2", "libpthread", "ld-", "[vdso]"};
    for (size_t i = 0; stack->depth && stack->function->module && i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(stack->function->module, prefixes[i]))
            return true;
    return false;
}

static bool is_start(const TreeStack *stack) {
    return stack->depth == 1 && g_str_equal(stack->function->name, "_start");
}

/* The program's own function, if the stack ends in the C library. */
static const TreeStack *owner_of(const TreeStack *stack) {
    const TreeStack *owner = stack;
    while (is_libc(owner))
        owner = owner->parent;
    return owner->depth ? owner : stack;
}

/* Of the C library's frames it has only those that the program called. */
static const char *path_of(const Program *program, const TreeStack *stack) {
    const char *path = NULL;
    unsigned steps = 0;
    for (const TreeStack *at = stack; at->depth; at = at->parent) {
        bool is_inner = is_libc(at) && (at->depth == 1 || is_libc(at->parent) || is_start(at->parent));
        if (is_start(at) || is_inner)
            continue;
        if (++steps > MOST_STEPS)
            return words(program, "... > %s", path);
        path = path ? words(program, "%s > %s", name_of(program, at), path) : name_of(program, at);
    }
    return path ? path : name_of(program, stack);
}

static const TreeFunction *function_named(const Program *program, const char *name) {
    for (guint i = 0; i < program->tree->functions->len; i++) {
        const TreeFunction *function = program->tree->functions->pdata[i];
        if (g_strcmp0(function->name, name) == 0)
            return function;
    }
    return NULL;
}

static const char *rate_text(const Program *program, double ns) {
    return ns < 1 ? "0" : words(program, "%s%s", program->is_sampled ? "~" : "", words_time(program, ns));
}

static Finding describe(const Program *program, const Rise *rise) {
    Finding finding = {.kind = FINDING_RISE, .before_ns_per_s = llround(rise->before), .ns_per_s = llround(rise->now)};
    const char *amount = words(program, "%s a second more, from %s to %s", rate_text(program, rise->now - rise->before),
                               rate_text(program, rise->before), rate_text(program, rise->now));
    if (rise->kind == RISE_PREEMPTED) {
        finding.state = "preempted";
        finding.headline = words(program, "Threads waited for a core %s.", amount);
        finding.details = "The machine was busier, or a limit on CPU time held them back.";
        return finding;
    }
    const TreeStack *place = rise->has_many_callers ? rise->stack : owner_of(rise->stack);
    finding.state = !program->is_sampled ? NULL : rise->kind == RISE_RUNNING ? "running" : "blocked";
    finding.place = function_named(program, place->function->name);
    finding.path = path_of(program, rise->stack);
    finding.headline = words(program, "%s %s %s.", name_of(program, place),
                             !program->is_sampled         ? "took"
                             : rise->kind == RISE_RUNNING ? "ran"
                                                          : "waited",
                             amount);
    finding.details = rise->has_many_callers
                          ? words(program, "In its own code, most of all in %s", finding.path)
                          : words(program, "In %s%s", finding.path, rise->stack->first_child ? " and its callees" : "");
    return finding;
}

static const char *describe_whole(const Program *program, const JointTree *rates) {
    double running[2] = {0}, idle[2] = {0};
    for (guint i = 0; i < rates->tree->stacks->len; i++)
        for (int side = 0; side < 2; side++) {
            const StackRate *rate = joint_tree_data(rates, rates->tree->stacks->pdata[i]);
            running[side] += rate->running[side];
            idle[side] += rate->idle[side];
        }
    const char *text =
        words(program, "In all, the threads %s %s a second, against %s before.", program->is_sampled ? "ran" : "took",
              rate_text(program, running[1]), rate_text(program, running[0]));
    return fabs(idle[1] - idle[0]) < TELLING_IDLE_NS
               ? text
               : words(program, "%s\nTheir idle time went from %s to %s a second, which is no cause.", text,
                       rate_text(program, idle[0]), rate_text(program, idle[1]));
}

static void compare_sides(const Program *program, const Side sides[2], const TreeFunction *function, unsigned limit,
                          GArray *findings) {
    g_autoptr(JointTree) rates = stack_rates_read(sides);
    double weights[2];
    for (int i = 0; i < 2; i++)
        weights[i] =
            g_array_index(sides[i].runs, SideRun, 0).sample_ns / g_array_index(sides[i].runs, SideRun, 0).seconds;
    g_autoptr(GArray) rises = rises_find(rates, weights, function ? function->name : NULL);
    const char *before = window_text(run_window_of(sides[0].database).covered);
    const char *where = function ? words(program, " in %s", words_name(program, function)) : "";
    const char *headline = rises->len
                               ? words(program, "What rose%s, against the time before (%s):", where, before)
                               : words(program, "Nothing%s stands out against the time before (%s).", where, before);
    add(findings, FINDING_SUMMARY, headline, describe_whole(program, rates));
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Finding));
    for (guint i = 0; i < rises->len; i++) {
        Finding finding = describe(program, &g_array_index(rises, Rise, i));
        finding.function = function;
        g_array_append_val(found, finding);
    }
    findings_add_first(program, found, limit, "rise", findings);
    g_autoptr(GString) gaps = g_string_new(NULL);
    caveats_add_gaps(sides[0].database, RUN_SUM, gaps);
    if (database_integer(sides[0].database, sql_has_gaps))
        add(findings, FINDING_NOTE, words(program, "The time before:%s.", words_escaped(program, gaps->str + 1)), NULL);
}

/* Whether there is such a time. A window that was rounded may lie in the interval that it was to end at. */
static bool open_before(Database *before, Database *database, GError **error) {
    Window covered = run_window_of(database).covered;
    g_autoptr(GArray) runs = run_window_runs(database);
    int64_t length_ns = MAX(covered.until_ns - covered.since_ns, SHORTEST_BEFORE_NS);
    origin_begin_reading(before);
    return run_window_open(before, runs, (Window){covered.since_ns - length_ns, covered.since_ns}, error) &&
           run_window_of(before).recorded_ns && run_window_of(before).covered.since_ns < covered.since_ns;
}

void findings_of_window(const Program *program, const TreeFunction *function, unsigned limit, GArray *findings) {
    if (!run_window_of(program->database).recorded_ns || !program->is_timed)
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(Database) before = database_open_for_reading(database_path(program->database), &error);
    Side sides[2] = {0};
    if (before && open_before(before, program->database, &error) &&
        side_find(&sides[0], before, NULL, METRIC_SELF, COMPARED_WORK, &error) &&
        side_find(&sides[1], program->database, NULL, METRIC_SELF, COMPARED_WORK, &error))
        compare_sides(program, sides, function, limit, findings);
    else
        add(findings, FINDING_NOTE,
            words(program, "There is no earlier time to compare with: %s.",
                  error ? words_escaped(program, error->message) : "nothing is stored for the time just before"),
            NULL);
    if (before && !error && !database_check(before, &error))
        add(findings, FINDING_NOTE,
            words(program, "The time before was not read in full: %s.", words_escaped(program, error->message)), NULL);
    side_clear(&sides[0]);
    side_clear(&sides[1]);
}
