#include "client/profctl/analysis/explain/totals.h"

#include "client/profctl/analysis/explain/diagnosis.h"
#include "client/profctl/analysis/explain/words.h"

enum { MOST_LINES = 5, MOST_KINDS_OF_WAIT = 256 };

typedef struct {
    const Function *function;
    const char *activity;
    const Wait *wait;
    double ns;
} Share;

static int longest_wait_first(const void *one, const void *other) {
    const Wait *a = one, *b = other;
    return (a->ns < b->ns) - (a->ns > b->ns);
}

GArray *totals_of_waits(const Program *program, const Function *function) {
    GArray *totals = g_array_new(FALSE, FALSE, sizeof(Wait));
    for (guint i = 0; i < program->all_waits->len; i++) {
        const Wait *wait = program->all_waits->pdata[i];
        if (function && !stack_has(wait->stack, function))
            continue;
        guint at = 0;
        while (at < totals->len && !waits_agree(&g_array_index(totals, Wait, at), wait))
            at++;
        if (at < totals->len) {
            Wait *total = &g_array_index(totals, Wait, at);
            total->count += wait->count;
            total->ns += wait->ns;
            total->max_ns = MAX(total->max_ns, wait->max_ns);
        } else if (totals->len < MOST_KINDS_OF_WAIT) {
            g_array_append_vals(totals, wait, 1);
        }
    }
    g_array_sort(totals, longest_wait_first);
    return totals;
}

/* The kernel's and the C++ library's time goes to the code that called them. */
static const Function *owner_of(const Stack *stack, const Function *function) {
    while (stack->parent && stack->function != function && (stack->function->is_kernel || stack->function->is_library))
        stack = stack->parent;
    return stack->function;
}

static const char *activity_of(const Program *program, bool off_core) {
    if (off_core)
        return program->is_split ? "blocked" : "off the cores";
    return program->is_sampled && !program->is_imported ? "running" : "spent";
}

static void add_own_times(const Program *program, const Function *function, bool off_core, GArray *shares) {
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL); /* a function's index in `shares`, plus 1 */
    for (guint i = 0; i < program->all_stacks->len; i++) {
        const Stack *stack = program->all_stacks->pdata[i];
        int64_t ns = off_core ? stack->off_core_ns : stack->running_ns;
        if (ns <= 0 || (function && !stack_has(stack, function)))
            continue;
        const Function *owner = owner_of(stack, function);
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, owner));
        if (!place) {
            Share share = {.function = owner, .activity = activity_of(program, off_core)};
            place = g_array_append_val(shares, share)->len;
            g_hash_table_insert(places, (void *)owner, GUINT_TO_POINTER(place));
        }
        g_array_index(shares, Share, place - 1).ns += (double)ns;
    }
}

static void add_waits(const Program *program, const GArray *waits, GArray *shares) {
    Share preempted = {.activity = "preempted"};
    for (guint i = 0; i < waits->len; i++) {
        const Wait *wait = &g_array_index(waits, Wait, i);
        Share share = {stack_own_function(wait->stack), words_activity(program, wait), wait, (double)wait->ns};
        if (wait->state == STATE_PREEMPTED)
            preempted.ns += share.ns;
        else
            g_array_append_val(shares, share);
    }
    if (!program->is_split)
        g_array_append_val(shares, preempted);
}

/* Where a thread loses its core says nothing of the code, so this has no place. */
static void add_preemption(const Program *program, const Function *function, GArray *shares) {
    Share preempted = {.activity = "preempted"};
    for (guint i = 0; i < program->all_stacks->len; i++) {
        const Stack *stack = program->all_stacks->pdata[i];
        if (stack->preempted_ns && (!function || stack_has(stack, function)))
            preempted.ns += (double)stack->preempted_ns;
    }
    g_array_append_val(shares, preempted);
}

static int largest_share_first(const void *one, const void *other) {
    const Share *a = one, *b = other;
    return (a->ns < b->ns) - (a->ns > b->ns);
}

static void describe_share(const Program *program, const Share *share, double whole_ns, GString *lines) {
    g_string_append_printf(lines, "%s%.0f%% (%s) %s", lines->len ? "\n" : "", 100 * share->ns / whole_ns,
                           words_time(program, share->ns), share->activity);
    if (share->function)
        g_string_append_printf(lines, " in %s", words_name(program, share->function));
    if (!share->wait)
        return;
    const char *holder = words_holder(program, share->wait);
    const Function *callee = share->wait->state == STATE_SLEEPING ? stack_sleeps_in(share->wait->stack) : NULL;
    if (callee)
        g_string_append_printf(lines, " (%s)", words_name(program, callee));
    if (holder)
        g_string_append_printf(lines, "; %s", holder);
}

void totals_describe(const Program *program, const Function *function, GArray *findings) {
    g_autoptr(GArray) shares = g_array_new(FALSE, FALSE, sizeof(Share));
    /* The waits of a function that is only counted are booked to its caller. */
    bool has_waits = function ? !function->is_estimated : !program->is_sampled;
    g_autoptr(GArray) waits = has_waits ? totals_of_waits(program, function) : NULL;
    add_own_times(program, function, false, shares);
    bool is_on_core = !function && shares->len && program->is_sampled;
    if (waits && waits->len)
        add_waits(program, waits, shares);
    else if (!is_on_core)
        add_own_times(program, function, true, shares);
    if (!is_on_core)
        add_preemption(program, function, shares);
    g_array_sort(shares, largest_share_first);
    double whole_ns = 0;
    for (guint i = 0; i < shares->len; i++)
        whole_ns += g_array_index(shares, Share, i).ns;
    if (whole_ns <= 0)
        return;
    g_autoptr(GString) lines = g_string_new(NULL);
    for (guint i = 0; i < MIN(shares->len, MOST_LINES); i++)
        if (g_array_index(shares, Share, i).ns >= 0.05 * g_array_index(shares, Share, 0).ns)
            describe_share(program, &g_array_index(shares, Share, i), whole_ns, lines);
    Finding finding = {.kind = FINDING_TIME,
                       .function = function,
                       .place = g_array_index(shares, Share, 0).function,
                       .headline = function                              ? "Where its time went, over all calls:"
                                   : is_on_core && !program->is_imported ? "Where the time on the cores went:"
                                                                         : "Where the time went:",
                       .details = words(program, "%s", lines->str)};
    g_array_append_val(findings, finding);
}
