#include "client/profctl/analysis/idle/idle.h"

#include "client/profctl/analysis/idle/idle.sql.h"
#include "client/profctl/analysis/idle/rule.h"
#include "client/profctl/analysis/own_code.h"
#include "client/profctl/analysis/run_choice.h"
#include "client/profctl/analysis/run_window.h"

/* By a stack's index. */
typedef struct {
    WaitKind kind;
    const TreeStack *seen_in; /* where samples saw the like of a wait that they missed; else NULL */
    HookedSleeps hooked;
    int64_t idle_ns, working_ns; /* as its threads were judged */
} Verdict;

static void judge(const WaitingThread *thread, GArray *waits, Verdict *verdicts) {
    if (!waits->len)
        return;
    idle_judge(thread, (ThreadWait *)waits->data, waits->len);
    for (guint i = 0; i < waits->len; i++) {
        const ThreadWait *wait = &g_array_index(waits, ThreadWait, i);
        Verdict *verdict = &verdicts[wait->stack->index];
        *(wait->is_idle ? &verdict->idle_ns : &verdict->working_ns) += wait->ns;
    }
    g_array_set_size(waits, 0);
}

static void judge_threads(const StackTree *tree, Database *database, int64_t run, Verdict *verdicts) {
    sqlite3_stmt *row = database_query(database, sql_thread_waits, sql_named(":run", SQL_INT(run)),
                                       sql_named(":is_window", SQL_INT(run_window_of(database).is_open)));
    g_autoptr(GArray) waits = g_array_new(FALSE, FALSE, sizeof(ThreadWait));
    WaitingThread thread = {0};
    for (int64_t id = 0; database_next_row(database, row); id = sqlite3_column_int64(row, 0)) {
        if (sqlite3_column_int64(row, 0) != id)
            judge(&thread, waits, verdicts);
        thread = (WaitingThread){.total_ns = sqlite3_column_int64(row, 1),
                                 .cpu_ns = sqlite3_column_int64(row, 2),
                                 .run_cpu_ns = sqlite3_column_int64(row, 3),
                                 .is_main = sqlite3_column_int(row, 4),
                                 .is_of_command = sqlite3_column_int(row, 5)};
        const TreeStack *stack = stack_tree_find(tree, sqlite3_column_int64(row, 6));
        if (stack && verdicts[stack->index].seen_in)
            stack = verdicts[stack->index].seen_in;
        if (stack)
            g_array_append_vals(waits,
                                &(ThreadWait){stack, verdicts[stack->index].kind, sqlite3_column_int64(row, 7), false,
                                              verdicts[stack->index].hooked},
                                1);
    }
    judge(&thread, waits, verdicts);
}

/* Named code that a sample finds blocked outside any known call waits for its pages. A function with hooks may have
 * waited in a call that no sample saw, unless it runs for longer than it waits. */
static WaitKind kind_of(const TreeStack *stack) {
    WaitKind kind = wait_kind_of_stack(stack);
    bool may_be_in_call = stack->function->calls > 0 || function_is_unnamed(stack->function);
    return kind || (may_be_in_call && tree_blocked(stack->self) >= tree_cpu(stack->self)) ? kind : WAIT_RESOURCE;
}

/* Where samples did not see the call, the hooks may know that it took a lock. */
static void read_hooked_locks(const StackTree *tree, Database *database, int64_t run, Verdict *verdicts) {
    sqlite3_stmt *row = database_query(database, sql_lock_waits, sql_named(":run", SQL_INT(run)));
    while (database_next_row(database, row)) {
        const TreeStack *stack = stack_tree_find(tree, sqlite3_column_int64(row, 0));
        if (stack && verdicts[stack->index].kind == WAIT_UNKNOWN)
            verdicts[stack->index].kind = sqlite3_column_int(row, 1) ? WAIT_SIGNAL : WAIT_RESOURCE;
    }
}

/* Samples miss short waits, and hooks book those to the function that they time. They are taken for more of the longest
 * wait that samples did see in its callees without hooks, if that is a kind that a loop repeats. */
static void find_seen_waits(const StackTree *tree, Verdict *verdicts) {
    g_autofree const TreeStack **longest = g_new0(const TreeStack *, tree->stacks->len);
    for (guint i = tree->stacks->len; i-- > 1;) {
        const TreeStack *stack = tree->stacks->pdata[i], *own = longest[i], **callers = &longest[stack->parent->index];
        if (stack->function->calls > 0) {
            bool is_repeated = own && verdicts[own->index].kind <= WAIT_EVENT;
            verdicts[i].seen_in = verdicts[i].kind == WAIT_UNKNOWN && is_repeated ? own : NULL;
            continue;
        }
        if (verdicts[i].kind != WAIT_UNKNOWN && tree_blocked(stack->self) > (own ? tree_blocked(own->self) : 0))
            own = stack;
        if (own && (!*callers || tree_blocked(own->self) > tree_blocked((*callers)->self)))
            *callers = own;
    }
}

static void read_hooked_sleeps(const StackTree *tree, Database *database, int64_t run, Verdict *verdicts) {
    sqlite3_stmt *row = database_query(database, sql_sleeps, sql_named(":run", SQL_INT(run)));
    while (database_next_row(database, row)) {
        const TreeStack *stack = stack_tree_find(tree, sqlite3_column_int64(row, 0));
        if (stack)
            verdicts[stack->index].hooked = (HookedSleeps){.sleeps = sqlite3_column_int64(row, 1),
                                                           .ns = sqlite3_column_int64(row, 2),
                                                           .calls = stack->function->calls,
                                                           .queued_ns = sqlite3_column_int64(row, 3)};
    }
    for (guint i = 1; i < tree->stacks->len; i++)
        if (!verdicts[i].hooked.sleeps)
            verdicts[i].hooked = verdicts[((const TreeStack *)tree->stacks->pdata[i])->parent->index].hooked;
}

static Verdict *list_kinds(const StackTree *tree) {
    Verdict *verdicts = g_new0(Verdict, tree->stacks->len);
    for (guint i = 1; i < tree->stacks->len; i++) {
        const TreeStack *stack = tree->stacks->pdata[i];
        verdicts[i].kind = tree_blocked(stack->self) > 0 ? kind_of(stack) : WAIT_RESOURCE;
    }
    return verdicts;
}

static Verdict *judge_run(const StackTree *tree, Database *database, int64_t run) {
    Verdict *verdicts = list_kinds(tree);
    read_hooked_locks(tree, database, run, verdicts);
    read_hooked_sleeps(tree, database, run, verdicts);
    find_seen_waits(tree, verdicts);
    judge_threads(tree, database, run, verdicts);
    for (guint i = 1; i < tree->stacks->len; i++)
        if (verdicts[i].seen_in)
            verdicts[i] = verdicts[verdicts[i].seen_in->index];
    return verdicts;
}

/* Each run is judged whole, since a thread that is stuck throughout a window shows there nothing of where it rests. */
static Verdict *judge_sum(const StackTree *sum, Database *database) {
    Verdict *verdicts = list_kinds(sum);
    for (sqlite3_stmt *row = database_query(database, sql_summed_runs); database_next_row(database, row);) {
        g_autoptr(StackTree) tree = stack_tree_read_hidden(database, sqlite3_column_int64(row, 0));
        g_autofree Verdict *own = judge_run(tree, database, sqlite3_column_int64(row, 0));
        for (guint i = 1; i < tree->stacks->len; i++) {
            SqlValue id = sql_named(":id", SQL_INT(((const TreeStack *)tree->stacks->pdata[i])->id));
            const TreeStack *same = stack_tree_find(sum, database_integer(database, sql_summed_stack, id));
            if (!same)
                continue;
            verdicts[same->index].idle_ns += own[i].idle_ns;
            verdicts[same->index].working_ns += own[i].working_ns;
        }
    }
    return verdicts;
}

void idle_mark(StackTree *tree, Database *database, int64_t run) {
    g_autofree Verdict *verdicts = run == RUN_SUM ? judge_sum(tree, database) : judge_run(tree, database, run);
    for (guint i = 1; i < tree->stacks->len; i++) {
        TreeStack *stack = tree->stacks->pdata[i];
        /* A stack whose threads are not known, as on a server, is judged by its call alone. */
        bool is_idle = verdicts[i].kind != WAIT_RESOURCE && verdicts[i].idle_ns >= verdicts[i].working_ns;
        stack->self.idle = is_idle ? tree_blocked(stack->self) : 0;
    }
    idle_add_up(tree);
}

/* A stack may end in inlined functions. Their time is the self time of the first caller that has such time. */
static void add_to_host(const TreeStack *stack) {
    for (int64_t left = stack->self.idle; stack->function && left > 0; stack = stack->parent) {
        TreeTime *self = &stack->function->self;
        int64_t taken = MIN(left, tree_blocked(*self) - self->idle);
        self->idle += taken;
        left -= taken;
    }
}

void idle_add_up(StackTree *tree) {
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL); /* a recursion counts once */
    for (guint i = 1; i < tree->stacks->len; i++) {
        TreeStack *leaf = tree->stacks->pdata[i];
        if (!leaf->self.idle)
            continue;
        add_to_host(leaf);
        g_hash_table_remove_all(counted);
        for (TreeStack *stack = leaf; stack; stack = stack->parent) {
            stack->total.idle += leaf->self.idle;
            if (stack->function && g_hash_table_add(counted, stack->function))
                stack->function->total.idle += leaf->self.idle;
        }
    }
}

static void add_row(Database *database, const char *sql, int64_t id, TreeTime total, TreeTime self) {
    if (total.idle)
        database_run(database, sql, sql_named(":id", SQL_INT(id)), sql_named(":total", SQL_INT(total.idle)),
                     sql_named(":self", SQL_INT(self.idle)));
}

int64_t idle_fill_tables(const StackTree *marked, Database *database) {
    database_run_script(database, sql_make_tables);
    for (guint i = 1; i < marked->stacks->len; i++) {
        const TreeStack *stack = marked->stacks->pdata[i];
        add_row(database, sql_add_stack, stack->id, stack->total, stack->self);
    }
    for (guint i = 0; i < marked->functions->len; i++) {
        const TreeFunction *function = marked->functions->pdata[i];
        add_row(database, sql_add_function, function->id, function->total, function->self);
    }
    return stack_tree_root(marked)->total.idle;
}
