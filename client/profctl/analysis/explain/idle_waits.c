#include "client/profctl/analysis/explain/idle_waits.h"

#include "client/profctl/analysis/idle/idle.h"
#include "client/profctl/analysis/idle/rule.h"

static bool may_be_idle(const Wait *wait) { return wait->state != STATE_PREEMPTED && !wait_is_for_mutex(wait); }

static TreeStack *stack_to_change(const Program *program, const TreeStack *stack) {
    return program->tree->stacks->pdata[stack->index];
}

/* By a stack's index: the blocked time in it, and in those callees whose waits the hooks book to it. */
typedef struct {
    bool has_waits;
    int64_t idle_ns, blocked_ns; /* the latter without the waits for mutexes, which have rows of their own */
} Booked;

static void follow_tree(const Program *program) {
    const GPtrArray *stacks = program->tree->stacks;
    g_autofree Booked *booked = g_new0(Booked, stacks->len);
    for (guint i = 0; i < program->waits->len; i++) {
        const Wait *wait = program->waits->pdata[i];
        Booked *sum = &booked[wait->stack ? wait->stack->index : 0];
        sum->has_waits |= may_be_idle(wait);
        sum->blocked_ns -= wait_is_for_mutex(wait) ? wait->ns : 0;
    }
    for (guint i = stacks->len; i-- > 1;) {
        const TreeStack *stack = stacks->pdata[i];
        booked[i].idle_ns += stack->self.idle;
        booked[i].blocked_ns += tree_blocked(stack->self);
        if (booked[i].has_waits)
            continue;
        booked[stack->parent->index].idle_ns += booked[i].idle_ns;
        booked[stack->parent->index].blocked_ns += booked[i].blocked_ns;
    }
    for (guint i = 0; i < program->waits->len; i++) {
        Wait *wait = program->waits->pdata[i];
        const Booked *sum = &booked[wait->stack ? wait->stack->index : 0];
        wait->is_idle = may_be_idle(wait) && sum->idle_ns && 2 * sum->idle_ns > sum->blocked_ns;
    }
}

static void add_wait_to_tree(const Program *program, const Wait *wait) {
    int64_t preempted_ns = wait->state == STATE_PREEMPTED ? wait->ns : 0;
    TreeStack *stack = stack_to_change(program, wait->stack);
    stack->self.wait += wait->ns;
    stack->self.preempted += preempted_ns;
    stack->function->self.wait += wait->ns;
    stack->function->self.preempted += preempted_ns;
    for (; stack->function; stack = stack->parent) {
        stack->total.wait += wait->ns;
        stack->total.preempted += preempted_ns;
    }
}

static bool is_beneath(const TreeStack *stack, const TreeStack *outermost) {
    while (stack && stack->depth > 1)
        stack = stack->parent;
    return stack == outermost;
}

static HookedSleeps count_sleeps(const Program *program, const Wait *sleep) {
    HookedSleeps hooked = {.sleeps = sleep->count, .ns = sleep->ns, .calls = sleep->stack->function->calls};
    for (guint i = 0; i < program->waits->len; i++) {
        const Wait *wait = program->waits->pdata[i];
        if (wait_is_for_mutex(wait) && wait->holder == sleep->stack && wait->holder_state == STATE_SLEEPING)
            hooked.queued_ns += wait->ns;
    }
    return hooked;
}

/* Hooks sum their waits over threads, so the threads that start in one function are judged as one. */
static void judge_threads_of(const Program *program, const TreeStack *outermost, int64_t run_cpu_ns) {
    g_autoptr(GArray) waits = g_array_new(FALSE, FALSE, sizeof(ThreadWait));
    for (guint i = 0; i < program->waits->len; i++) {
        const Wait *wait = program->waits->pdata[i];
        if (!may_be_idle(wait) || !is_beneath(wait->stack, outermost))
            continue;
        ThreadWait judged = {.stack = wait->stack,
                             .kind = wait->is_condition ? WAIT_SIGNAL : WAIT_UNKNOWN,
                             .ns = wait->ns,
                             .hooked = count_sleeps(program, wait)};
        g_array_append_val(waits, judged);
    }
    if (!waits->len)
        return;
    WaitingThread thread = {.total_ns = outermost->total.wall - outermost->total.preempted,
                            .cpu_ns = tree_cpu(outermost->total),
                            .run_cpu_ns = run_cpu_ns,
                            .is_main = g_str_equal(outermost->function->name, "main"),
                            .is_of_command = program->is_command};
    idle_judge(&thread, (ThreadWait *)waits->data, waits->len);
    for (guint i = 0; i < waits->len; i++) {
        const ThreadWait *wait = &g_array_index(waits, ThreadWait, i);
        stack_to_change(program, wait->stack)->self.idle += wait->is_idle ? wait->ns : 0;
    }
}

static void judge_hooks(const Program *program) {
    for (guint i = 0; i < program->waits->len; i++)
        if (((const Wait *)program->waits->pdata[i])->stack)
            add_wait_to_tree(program, program->waits->pdata[i]);
    const TreeStack *first = stack_tree_root(program->tree)->first_child;
    int64_t run_cpu_ns = 0;
    for (const TreeStack *stack = first; stack; stack = stack->next_sibling)
        run_cpu_ns += tree_cpu(stack->total);
    for (const TreeStack *stack = first; stack; stack = stack->next_sibling)
        if (tree_blocked(stack->total) > 0)
            judge_threads_of(program, stack, run_cpu_ns);
    idle_add_up(program->tree);
}

void idle_waits_mark(Program *program) {
    if (program->is_sampled)
        idle_mark(program->tree, program->database, program->run);
    else
        judge_hooks(program);
    follow_tree(program);
}

bool wait_is_idle_in(const Wait *wait, const TreeStack *stack) {
    bool is_narrowed =
        stack && stack != wait->stack && !function_has_hooks(stack->function) && tree_blocked(stack->total) > 0;
    return is_narrowed ? may_be_idle(wait) && stack_is_mostly_idle(stack) : wait->is_idle;
}
