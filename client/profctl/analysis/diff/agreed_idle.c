#include "client/profctl/analysis/diff/agreed_idle.h"

#include "client/profctl/analysis/diff/agreed_idle.sql.h"
#include "client/profctl/analysis/diff/joint_tree.h"
#include "client/profctl/analysis/diff/noise.h"
#include "client/profctl/analysis/diff/side_tree.h"
#include "client/profctl/analysis/idle/idle.h"
#include "schema/model/run.h"

struct AgreedIdle {
    JointTree *joint; /* of bool: whether the stack's wait is work */
    Delay delay;
};

/* One run's blocked time in one stack. */
typedef struct {
    const TreeStack *joint_stack;
    int side;
    guint run;
    double main_ns, others_ns;
} Wait;

static bool *is_work(const AgreedIdle *waits, const TreeStack *joint_stack) {
    return joint_tree_data(waits->joint, joint_stack);
}

static TreeTime whole_time(const StackTree *tree) {
    TreeTime whole = {0};
    for (guint i = 0; i < tree->functions->len; i++) {
        TreeTime self = ((const TreeFunction *)tree->functions->pdata[i])->self;
        whole = (TreeTime){whole.wall + self.wall, whole.wait + self.wait, whole.preempted + self.preempted, 0};
    }
    return whole;
}

/* A server keeps no threads. The main thread is then what ran in main(). */
static void guess_main_thread(const StackTree *tree, double *shares, CommandTimes *times) {
    times->others_work = (double)whole_time(tree).wall;
    for (guint i = 1; i < tree->stacks->len; i++) {
        const TreeStack *stack = tree->stacks->pdata[i];
        shares[i] = shares[stack->parent->index];
        if (shares[i] == 0 && g_str_equal(stack->function->name, "main")) {
            shares[i] = 1;
            times->others_work -= (double)stack->total.wall;
        }
    }
}

/* Sets the main thread's share of each stack's own time. The others' work still has their idle time in it. */
static CommandTimes read_command(Database *database, const SideRun *run, const StackTree *tree, double *shares) {
    TreeTime whole = whole_time(tree);
    CommandTimes times = {.elapsed = 1e9 * run->seconds,
                          .preempted_share = noise_preempted_share((double)whole.preempted, (double)tree_cpu(whole))};
    SqlValue id = sql_named(":run", SQL_INT(run->id));
    SqlValue thread = sql_named(":thread", SQL_INT(database_integer(database, sql_main_thread, id)));
    if (!thread.integer) {
        guess_main_thread(tree, shares, &times);
        return times;
    }
    for (sqlite3_stmt *row = database_query(database, sql_other_threads, id, thread);
         database_next_row(database, row);) {
        times.others_work = sqlite3_column_double(row, 0);
        times.busiest_work = sqlite3_column_double(row, 1);
    }
    for (sqlite3_stmt *row = database_query(database, sql_stacks_of_thread, id, thread);
         database_next_row(database, row);) {
        const TreeStack *stack = stack_tree_find(tree, sqlite3_column_int64(row, 0));
        if (stack && stack->self.wall > 0)
            shares[stack->index] = sqlite3_column_double(row, 1) / (double)stack->self.wall;
    }
    return times;
}

/* `commands` is NULL for time windows, which have no end that could be delayed. */
static void add_run(AgreedIdle *waits, const Side sides[2], Wait wait, GArray *all, GArray *commands) {
    const Side *side = &sides[wait.side];
    const SideRun *run = &g_array_index(side->runs, SideRun, wait.run);
    g_autoptr(StackTree) tree = side_tree_read_waits(side, run);
    g_autofree TreeStack **matches = joint_tree_match(waits->joint, tree, false);
    g_autofree double *main_shares = g_new0(double, tree->stacks->len);
    if (commands) {
        CommandTimes times = read_command(side->database, run, tree, main_shares);
        g_array_append_val(commands, times);
    }
    for (guint i = 1; i < tree->stacks->len; i++) {
        TreeTime self = ((const TreeStack *)tree->stacks->pdata[i])->self;
        *is_work(waits, matches[i]) |= tree_blocked(self) > self.idle;
        wait.joint_stack = matches[i];
        wait.main_ns = main_shares[i] * (double)self.idle;
        wait.others_ns = (double)self.idle - wait.main_ns;
        if (commands && self.idle)
            g_array_append_val(all, wait);
    }
}

static void count_delays_as_work(AgreedIdle *waits, const GArray *all, GArray *const commands[2]) {
    const Wait *first = (const Wait *)all->data;
    for (const Wait *wait = first; wait < first + all->len; wait++) {
        if (*is_work(waits, wait->joint_stack))
            continue;
        CommandTimes *times = &g_array_index(commands[wait->side], CommandTimes, wait->run);
        times->main_idle[wait_kind_of_stack(wait->joint_stack)] += wait->main_ns;
        times->others_work -= wait->others_ns;
    }
    waits->delay = delay_find(commands[0], commands[1]);
    for (const Wait *wait = first; wait < first + all->len; wait++)
        *is_work(waits, wait->joint_stack) |=
            wait->main_ns >= 1 && waits->delay.kinds & 1u << wait_kind_of_stack(wait->joint_stack);
}

static bool all_know_waiting(const Side sides[2]) {
    for (const Side *side = sides; side < sides + 2; side++)
        for (guint i = 0; i < side->runs->len; i++)
            if (g_array_index(side->runs, SideRun, i).sample_ns == 0 ||
                g_array_index(side->runs, SideRun, i).is_imported)
                return false;
    return true;
}

AgreedIdle *agreed_idle_find(const Side sides[2]) {
    if (!all_know_waiting(sides))
        return NULL;
    AgreedIdle *waits = g_new0(AgreedIdle, 1);
    waits->joint = joint_tree_new(sizeof(bool));
    bool has_windows = sides[0].is_per_second || sides[1].is_per_second;
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Wait));
    g_autoptr(GArray) commands_a = g_array_new(FALSE, FALSE, sizeof(CommandTimes));
    g_autoptr(GArray) commands_b = g_array_new(FALSE, FALSE, sizeof(CommandTimes));
    GArray *const commands[] = {commands_a, commands_b};
    for (int side = 0; side < 2; side++)
        for (guint run = 0; run < sides[side].runs->len; run++)
            add_run(waits, sides, (Wait){.side = side, .run = run}, all, has_windows ? NULL : commands[side]);
    if (all->len)
        count_delays_as_work(waits, all, commands);
    return waits;
}

void agreed_idle_free(AgreedIdle *waits) {
    if (waits)
        joint_tree_free(waits->joint);
    g_free(waits);
}

void agreed_idle_mark(AgreedIdle *waits, StackTree *tree) {
    if (!waits)
        return;
    g_autofree TreeStack **matches = joint_tree_match(waits->joint, tree, false);
    for (guint i = 1; i < tree->stacks->len; i++) {
        TreeStack *stack = tree->stacks->pdata[i];
        stack->self.idle = *is_work(waits, matches[i]) ? 0 : tree_blocked(stack->self);
    }
    idle_add_up(tree);
}

Delay agreed_idle_delay(const AgreedIdle *waits) { return waits ? waits->delay : (Delay){0}; }

bool agreed_idle_has_unseen(const AgreedIdle *waits) {
    for (guint i = 1; waits && i < waits->joint->tree->stacks->len; i++) {
        const TreeStack *stack = waits->joint->tree->stacks->pdata[i];
        if (!*is_work(waits, stack) && g_str_equal(stack->function->name, RUN_UNKNOWN_WAIT))
            return true;
    }
    return false;
}
