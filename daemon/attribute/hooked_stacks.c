#include "daemon/attribute/hooked_stacks.h"

#include "daemon/attribute/credit.h"

#include <math.h>

enum { MOST_CLAIMS = 4096, KEPT_CLAIMS = 32, SMALLEST_CLAIM_NS = 1000, NOISE_SAMPLES = 3 };

typedef struct {
    int64_t ns;
    bool is_waiting;
    RunThread *thread;
    SourceLine site;
    size_t count; /* 0 for a wait in the function itself */
    Frame frames[];
} Claim;

typedef struct {
    RunStack *stack;
    GQueue claims;
    GSList *twins;      /* the stacks whose `plain` it is, in this round */
    int64_t running_ns; /* sampled in its own code, in this round */
} Account;

struct Ledger {
    Run *run;
    Frames *frames;
    int64_t sample_ns, unplaced_wait_ns;
    /* Stacks go by names, since a static function in a header has a row for each file that includes it. */
    GHashTable *children; /* a set of the RunStacks that have hooks, by parent and name */
    GHashTable *by_line;  /* the same by parent and definition, as DWARF has no full name for some inlined functions */
    GHashTable *busiest;  /* a function's name to one of its stacks, for when the way there is not known */
    GHashTable *accounts; /* by RunStack */
};

static const RunStack *plain_parent(const RunStack *stack) {
    const RunStack *parent = stack->parent;
    while (parent && parent->function && parent->function->is_region)
        parent = parent->parent;
    return parent && parent->plain ? parent->plain : parent;
}

static guint hash_child(const void *key) {
    const RunStack *stack = key;
    return g_direct_hash(plain_parent(stack)) * 31 + g_direct_hash(stack->function->name);
}

static gboolean same_child(const void *one, const void *other) {
    const RunStack *a = one, *b = other;
    return plain_parent(a) == plain_parent(b) && a->function->name == b->function->name;
}

static guint hash_definition(const void *key) {
    const RunStack *stack = key;
    return g_direct_hash(plain_parent(stack)) * 31 + (guint)stack->function->defined_at.line;
}

static gboolean same_definition(const void *one, const void *other) {
    const RunStack *a = one, *b = other;
    SourceLine at = a->function->defined_at, other_at = b->function->defined_at;
    return plain_parent(a) == plain_parent(b) && at.file == other_at.file && at.line == other_at.line;
}

static void free_account(void *account) {
    g_queue_clear_full(&((Account *)account)->claims, g_free);
    g_slist_free(((Account *)account)->twins);
    g_free(account);
}

Ledger *ledger_new(Run *run, Frames *frames, int64_t sample_ns) {
    Ledger *ledger = g_new(Ledger, 1);
    *ledger = (Ledger){.run = run,
                       .frames = frames,
                       .sample_ns = sample_ns,
                       .children = g_hash_table_new(hash_child, same_child),
                       .by_line = g_hash_table_new(hash_definition, same_definition),
                       .busiest = g_hash_table_new(NULL, NULL),
                       .accounts = g_hash_table_new_full(NULL, NULL, NULL, free_account)};
    return ledger;
}

void ledger_free(Ledger *ledger) {
    g_hash_table_unref(ledger->children);
    g_hash_table_unref(ledger->by_line);
    g_hash_table_unref(ledger->busiest);
    g_hash_table_unref(ledger->accounts);
    g_free(ledger);
}

static bool is_measured(const RunStack *stack) { return stack->has_hooks && stack->function; }

/* What is left of its self time since it was last stored, and is not known to be waiting. */
static int64_t balance_of(const RunStack *stack) {
    const Totals *function = &stack->function->row.unstored;
    return MAX(0, MIN(stack->row.unstored.self_ns - stack->row.unstored.wait_self_ns,
                      function->self_ns - function->wait_self_ns));
}

static Account *account_of(Ledger *ledger, RunStack *stack) {
    Account *account = g_hash_table_lookup(ledger->accounts, stack);
    if (!account) {
        account = g_new0(Account, 1);
        account->stack = stack;
        g_hash_table_insert(ledger->accounts, stack, account);
    }
    return account;
}

void ledger_meet(Ledger *ledger, RunStack *stack) {
    if (stack->plain || (stack->plain = g_hash_table_lookup(ledger->children, stack)))
        return;
    g_hash_table_add(ledger->children, stack->plain = stack);
    if (stack->function->defined_at.file)
        g_hash_table_add(ledger->by_line, stack);
    if (!g_hash_table_contains(ledger->busiest, stack->function->name))
        g_hash_table_insert(ledger->busiest, (void *)stack->function->name, stack);
    frames_adopt(ledger->frames, stack->function);
}

void ledger_start_round(Ledger *ledger) {
    const GPtrArray *changed = ledger->run->changed_stacks;
    for (guint i = 0; i < changed->len; i++) {
        RunStack *stack = changed->pdata[i];
        if (!is_measured(stack) || stack->function->is_region)
            continue;
        ledger_meet(ledger, stack);
        if (stack->plain != stack && !run_is_hidden_from_samples(stack)) {
            Account *account = account_of(ledger, stack->plain);
            account->twins = g_slist_prepend(account->twins, stack);
        }
        const RunStack *busiest = g_hash_table_lookup(ledger->busiest, stack->function->name);
        if (balance_of(stack) > balance_of(busiest))
            g_hash_table_insert(ledger->busiest, (void *)stack->function->name, stack->plain);
    }
}

/* The compiler may have put hooks in after inlining, and another module may use the same name. */
static bool has_hooks(const Ledger *ledger, const Frame *frame) {
    return frame->may_have_hooks && g_hash_table_contains(ledger->busiest, frame->function->name);
}

size_t ledger_hooked_depth(const Ledger *ledger, FrameList list) {
    size_t depth = list.count;
    while (depth && !has_hooks(ledger, &list.frames[depth - 1]))
        depth--;
    return depth;
}

static RunStack *step_into(const Ledger *ledger, RunStack *stack, const Frame *frame) {
    for (RunStack *ancestor = stack; ancestor && ancestor->function; ancestor = ancestor->parent)
        if (ancestor->function->name == frame->function->name)
            return ancestor;
    RunStack *child = g_hash_table_lookup(ledger->children, &(RunStack){.parent = stack, .function = frame->function});
    if (child || (frame->is_inlined && stack))
        return child ? child : stack;
    return g_hash_table_lookup(ledger->busiest, frame->function->name);
}

static RunStack *step_by_line(const Ledger *ledger, RunStack *stack, const Frame *frame) {
    RunStack wanted = {.parent = stack, .function = frame->function};
    RunStack *child = stack && frame->is_inlined ? g_hash_table_lookup(ledger->by_line, &wanted) : NULL;
    return child ? child : stack;
}

/* For the frames from `depth` on. */
static void add_claim(Account *account, RunThread *thread, FrameList list, size_t depth, int64_t ns, bool is_waiting) {
    Claim *claim = g_malloc(sizeof *claim + (list.count - depth) * sizeof(Frame));
    *claim = (Claim){.ns = ns,
                     .thread = thread,
                     .is_waiting = is_waiting,
                     .site = list.frames[depth - 1].line,
                     .count = list.count - depth};
    memcpy(claim->frames, list.frames + depth, claim->count * sizeof(Frame));
    g_queue_push_tail(&account->claims, claim);
}

Debtor ledger_debtor(const Ledger *ledger, FrameList list) {
    size_t depth = frame_list_next_call(list, ledger_hooked_depth(ledger, list));
    RunStack *stack = NULL;
    for (const Frame *frame = list.frames; frame < list.frames + depth; frame++)
        stack = (has_hooks(ledger, frame) ? step_into : step_by_line)(ledger, stack, frame);
    /* A program's calls of the hooks go through its linkage table too, and outnumber all others there. */
    bool is_in_table =
        stack && depth < list.count && g_str_equal(list.frames[depth].function->name, LINKAGE_TABLE_NAME);
    return (Debtor){stack && stack->plain ? stack->plain : stack, depth,
                    is_in_table || frame_list_enters_shim(list, depth)};
}

void ledger_claim(Ledger *ledger, FrameList list, int64_t ns, bool is_waiting) {
    Debtor debtor = ledger_debtor(ledger, list);
    if (!debtor.stack || debtor.is_shim)
        return; /* the run has this time as its overhead */
    size_t depth = debtor.depth;
    Account *account = account_of(ledger, debtor.stack);
    if (depth == list.count && !is_waiting)
        account->running_ns += ns;
    else if (account->claims.length < MOST_CLAIMS)
        add_claim(account, ledger->run->thread, list, depth, ns, is_waiting);
}

void ledger_claim_unplaced_wait(Ledger *ledger, int64_t ns) {
    ledger->unplaced_wait_ns += ns;
    ledger->run->thread->row.unstored.wait_total_ns += ns;
    run_mark_changed(ledger->run->changed_threads, &ledger->run->thread->row);
}

static void pay(Run *run, RunStack *stack, const Claim *claim, int64_t ns) {
    run->thread = claim->thread;
    if (claim->is_waiting)
        run_mark_waiting(run, stack, ns, claim->count ? 0 : ns);
    if (!claim->count)
        return;
    Totals debit = {.self_ns = -ns, .self_estimated = true};
    run_add_to_stack(run, stack, debit);
    run_add_to_function(run, stack->function, debit, 0);
    credit_time(run, stack, claim->site, (FrameList){claim->frames, claim->count, true}, ns, claim->is_waiting);
}

static int64_t claimable_ns(const RunStack *stack) { return run_is_hidden_from_samples(stack) ? 0 : balance_of(stack); }

/* Stacks that samples cannot tell apart pay in proportion to what they have. */
static void pay_jointly(Run *run, const GSList *stacks, const Claim *claim, int64_t ns) {
    double left = 0;
    for (const GSList *link = stacks; link; link = link->next)
        left += (double)claimable_ns(link->data);
    for (const GSList *link = stacks; link && left > 0; link = link->next) {
        double own = (double)claimable_ns(link->data);
        int64_t part = (int64_t)fmin(own, (double)ns * own / left);
        left -= own;
        ns -= part;
        if (part > 0)
            pay(run, link->data, claim, part);
    }
}

static void settle(Run *run, Account *account) {
    g_autoptr(GSList) stacks = g_slist_prepend(g_steal_pointer(&account->twins), account->stack);
    double owed = 0, balance = 0;
    for (const GSList *link = stacks; link; link = link->next)
        balance += (double)claimable_ns(link->data);
    for (const GList *link = account->claims.head; link; link = link->next)
        owed += (double)((const Claim *)link->data)->ns;
    double share = owed > 0 ? fmin(1, balance / owed) : 0;
    for (guint left = account->claims.length; left; left--) {
        Claim *claim = g_queue_pop_head(&account->claims);
        int64_t ns = (int64_t)((double)claim->ns * share);
        if (ns > 0)
            pay_jointly(run, stacks, claim, ns);
        claim->ns -= ns;
        if (claim->ns >= SMALLEST_CLAIM_NS && left <= KEPT_CLAIMS)
            g_queue_push_tail(&account->claims, claim);
        else
            g_free(claim);
    }
}

static int64_t unexplained_ns(const Ledger *ledger, const RunStack *stack) {
    if (!is_measured(stack) || run_is_hidden_from_samples(stack))
        return 0;
    const Account *account = g_hash_table_lookup(ledger->accounts, stack->plain);
    int64_t ns = balance_of(stack) - (account ? account->running_ns : 0);
    return ns > NOISE_SAMPLES * ledger->sample_ns ? ns : 0;
}

static void place_waits(Ledger *ledger) {
    const GPtrArray *changed = ledger->run->changed_stacks;
    guint count = changed->len; /* marking adds ancestors, which have nothing unexplained */
    double unexplained = 0;
    ledger->run->thread = NULL; /* each has been given its own */
    for (guint i = 0; i < count; i++)
        unexplained += (double)unexplained_ns(ledger, changed->pdata[i]);
    double share = unexplained > 0 ? fmin(1, (double)ledger->unplaced_wait_ns / unexplained) : 0;
    for (guint i = 0; i < count; i++) {
        int64_t ns = (int64_t)((double)unexplained_ns(ledger, changed->pdata[i]) * share);
        if (ns > 0)
            run_mark_waiting(ledger->run, changed->pdata[i], ns, ns);
    }
    ledger->unplaced_wait_ns = 0;
}

static gboolean close_if_settled(void *stack, void *account, void *unused) {
    (void)stack, (void)unused;
    ((Account *)account)->running_ns = 0;
    return ((Account *)account)->claims.length == 0;
}

void ledger_finish_round(Ledger *ledger) {
    GHashTableIter all;
    g_hash_table_iter_init(&all, ledger->accounts);
    for (Account *account; g_hash_table_iter_next(&all, NULL, (void **)&account);)
        settle(ledger->run, account);
    if (ledger->unplaced_wait_ns)
        place_waits(ledger);
    g_hash_table_foreach_remove(ledger->accounts, close_if_settled, NULL);
}
