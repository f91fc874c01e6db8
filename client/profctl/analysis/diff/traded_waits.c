#include "client/profctl/analysis/diff/traded_waits.h"

#include <string.h>

static const double TRACE_SHARE = 0.01; /* a wait is new if side A has less than this share of it */
static const double TRADED_SHARE = 0.5; /* of a wait's change, that idle waits must have made up for */
static const double LEAST_TRADE_NS = 1e6, LEAST_REST_NS = 100e6, ONE_THREAD_NS = 1.1e9; /* a second */

/* Where the calls of a stack disagree, the later of these holds. */
typedef enum { PURPOSE_UNKNOWN, PURPOSE_LIKELY_IDLE, PURPOSE_IDLE, PURPOSE_WORK } Purpose;

/* Each name has a space on both sides. */
static const char *const calls_by_purpose[] = {
    [PURPOSE_LIKELY_IDLE] = " poll ppoll select pselect pthread_cond_wait pthread_cond_timedwait pthread_cond_clockwait"
                            " sem_wait sem_timedwait ",
    [PURPOSE_IDLE] = " epoll_wait epoll_pwait epoll_pwait2 accept accept4 sigwait sigwaitinfo sigtimedwait sigsuspend"
                     " pause pthread_join runtime.netpoll runtime.stopm runtime.sysmon runtime.findRunnable ",
    [PURPOSE_WORK] = " pthread_mutex_lock pthread_mutex_timedlock pthread_rwlock_rdlock pthread_rwlock_wrlock"
                     " lll_lock_wait flock fsync fdatasync msync write writev pwrite pwrite64 pread pread64 send sendto"
                     " sendmsg sendfile connect getaddrinfo ",
};

static Purpose purpose_of_call(const char *name) {
    static const char *const prefixes[] = {"GI_", "libc_"}; /* of glibc's own names for them */
    name += strspn(name, "_");
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(name, prefixes[i]))
            name += strlen(prefixes[i]) + strspn(name + strlen(prefixes[i]), "_");
    g_autofree char *word = g_strdup_printf(" %.*s ", (int)strcspn(name, "@"), name);
    Purpose purpose = PURPOSE_WORK;
    while (purpose && !strstr(calls_by_purpose[purpose], word))
        purpose--;
    return purpose;
}

static double least(const StackRate *stack) { return fmin(stack->blocked[0], stack->blocked[1]); }
static double change(const StackRate *stack) { return stack->blocked[1] - stack->blocked[0]; }

typedef struct {
    StackRate *stack;
    const StackRate *start; /* of its thread */
    Purpose purpose;
} Waiter;

static Waiter waiter_at(StackRate *stack) {
    Waiter waiter = {.stack = stack};
    for (const StackRate *at = stack; at->name; at = at->parent) {
        waiter.start = at;
        waiter.purpose = MAX(waiter.purpose, purpose_of_call(at->name));
    }
    /* One that is gone may well be idle time, of which a thread that cannot keep up has none. */
    if (waiter.purpose == PURPOSE_UNKNOWN && stack->blocked[0] < TRACE_SHARE * stack->blocked[1])
        waiter.purpose = PURPOSE_WORK;
    return waiter;
}

/* Whether it is more like the place where the thread rests. */
static bool is_idler(const Waiter *one, const Waiter *other) {
    if (one->purpose >= PURPOSE_IDLE || one->start != other->start)
        return one->purpose == PURPOSE_IDLE && one->start == other->start;
    if (one->stack->depth != other->stack->depth)
        return one->stack->depth < other->stack->depth;
    /* A thread may well rest in two ways, as with and without a timeout. */
    bool are_both_rests = one->purpose == PURPOSE_LIKELY_IDLE && other->purpose == PURPOSE_LIKELY_IDLE;
    return !are_both_rests && least(one->stack) > least(other->stack);
}

static bool traded_with_idle(const Waiter *waiter, const GArray *traders) {
    double traded = 0;
    for (guint i = 0; i < traders->len; i++)
        if (is_idler(&g_array_index(traders, Waiter, i), waiter))
            traded -= change(g_array_index(traders, Waiter, i).stack);
    return change(waiter->stack) != 0 && traded / change(waiter->stack) >= TRADED_SHARE;
}

/* For each stack, the time of all threads in it and beneath it, on the side that has more. */
static double *list_occupancies(const StackRates *rates) {
    guint count = rates->all->len;
    double *totals = g_new0(double, 2 * (size_t)count);
    for (guint i = count; i-- > 1;) {
        const StackRate *stack = rates->all->pdata[i];
        for (guint side = 0; side < 2; side++) {
            totals[side * count + i] += stack->running[side] + stack->blocked[side] + stack->preempted[side];
            totals[side * count + stack->parent->index] += totals[side * count + i];
        }
        totals[i] = fmax(totals[i], totals[count + i]);
    }
    return totals;
}

static const StackRate *common_caller(const StackRate *one, const StackRate *other) {
    while (one != other)
        if (one->index > other->index)
            one = one->parent;
        else
            other = other->parent;
    return one;
}

/* Stacks do not say which thread they are of, but a function that has one second a second has room for only one. */
static bool rests_elsewhere(const Waiter *waiter, const GArray *rests, const double *occupancies) {
    for (guint i = 0; i < rests->len; i++) {
        const Waiter *rest = &g_array_index(rests, Waiter, i);
        if (is_idler(rest, waiter) && occupancies[common_caller(rest->stack, waiter->stack)->index] <= ONE_THREAD_NS)
            return true;
    }
    return false;
}

void traded_waits_mark(StackRates *rates) {
    g_autoptr(GArray) waiters = g_array_new(FALSE, FALSE, sizeof(Waiter));
    g_autoptr(GArray) traders = g_array_new(FALSE, FALSE, sizeof(Waiter));
    g_autoptr(GArray) rests = g_array_new(FALSE, FALSE, sizeof(Waiter));
    g_autofree double *occupancies = list_occupancies(rates);
    for (guint i = 1; i < rates->all->len; i++) {
        StackRate *stack = rates->all->pdata[i];
        if (stack->blocked[0] <= 0 && stack->blocked[1] <= 0)
            continue;
        Waiter waiter = waiter_at(stack);
        g_array_append_val(waiters, waiter);
        if (fabs(change(stack)) >= LEAST_TRADE_NS)
            g_array_append_val(traders, waiter);
        if (least(stack) >= LEAST_REST_NS)
            g_array_append_val(rests, waiter);
    }
    for (guint i = 0; i < waiters->len; i++) {
        const Waiter *waiter = &g_array_index(waiters, Waiter, i);
        waiter->stack->is_idle = waiter->purpose >= PURPOSE_IDLE ? waiter->purpose == PURPOSE_IDLE
                                                                 : !traded_with_idle(waiter, traders) &&
                                                                       !rests_elsewhere(waiter, rests, occupancies);
    }
}

/* A stack may end in inlined functions, whose self time is that of the caller that holds their code. */
static void remove_from_host(const RunRows *rows, int index, double ns) {
    for (int at = index; at >= 0 && ns > 0; at = g_array_index(rows->stacks, StackRow, at).parent) {
        int function = g_array_index(rows->stacks, StackRow, at).function;
        if (function < 0)
            return;
        FunctionRow *host = &g_array_index(rows->functions, FunctionRow, function);
        double held = fmin(ns, host->blocked);
        host->self -= held;
        host->blocked -= held;
        ns -= held;
    }
}

static void remove_from_stack(const RunRows *rows, int index, int *last_seen) {
    StackRow *leaf = &g_array_index(rows->stacks, StackRow, index);
    double ns = leaf->blocked;
    leaf->self -= ns;
    leaf->blocked = 0;
    remove_from_host(rows, index, ns);
    for (int at = index; at >= 0; at = g_array_index(rows->stacks, StackRow, at).parent) {
        StackRow *stack = &g_array_index(rows->stacks, StackRow, at);
        stack->total -= ns;
        if (stack->function < 0 || last_seen[stack->function] == index + 1) /* a recursion counts once */
            continue;
        last_seen[stack->function] = index + 1;
        g_array_index(rows->functions, FunctionRow, stack->function).total -= ns;
    }
}

double idle_remove(StackRates *rates, const RunRows *rows) {
    g_autofree StackRate **matches = stack_rates_match(rates, rows);
    g_autofree int *last_seen = g_new0(int, rows->functions->len + 1);
    double idle_ns = 0;
    for (guint i = 0; i < rows->stacks->len; i++)
        if (matches[i]->is_idle) {
            idle_ns += g_array_index(rows->stacks, StackRow, i).blocked;
            remove_from_stack(rows, (int)i, last_seen);
        }
    return idle_ns;
}
