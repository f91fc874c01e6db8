#include "schema/model/lock_rows.h"

#include "schema/common/shorten.h"

#include <string.h>

enum {
    MOST_ROWS = 4096,
    MOST_ROWS_OF_A_USER = 8, /* that differ only in its callers; the last takes in all the rest */
    /* Of the users that take a lock nearly as often as the busiest, the first by name names it. So chance does not. */
    NEARLY_AS_OFTEN_PERCENT = 30,
};

typedef struct LockRow {
    RunLock lock;   /* first, so that the list of rows is one of locks too */
    SeenLock *seen; /* the sum of its locks; the rest of it is the first one's */
    bool has_several_offsets, has_any_caller;
    LockUser main_user;
} LockRow;

struct LockRows {
    GPtrArray *all;
    GHashTable *by_address; /* of each lock in a variable */
    bool need_names;
};

typedef struct {
    LockUser user;
    int64_t takings;
} Takings;

static guint hash_user(const void *key) {
    const LockUser *user = key;
    return run_hash((uintptr_t)user->function + (uintptr_t)user->line, (uintptr_t)user->callers[0]);
}

/* Users are ordered by function, then by line, and then by each caller. */
enum { BY_FUNCTION, BY_LINE, BY_CALLER, PARTS = BY_CALLER + LOCK_CALLERS };

static int compare_users(const LockUser *a, const LockUser *b, int last_part) {
    int order = g_strcmp0(a->function, b->function);
    if (!order && last_part >= BY_LINE)
        order = g_strcmp0(a->file, b->file) ?: (a->line > b->line) - (a->line < b->line);
    for (int part = BY_CALLER; !order && part <= last_part; part++)
        order = g_strcmp0(a->callers[part - BY_CALLER], b->callers[part - BY_CALLER]);
    return order;
}

static int by_user(const void *one, const void *other) { return compare_users(one, other, PARTS - 1); }
static gboolean same_user(const void *one, const void *other) { return by_user(one, other) == 0; }

SeenLock *seen_lock_new(WireLockKind kind) {
    SeenLock *lock = g_new(SeenLock, 1);
    *lock = (SeenLock){.kind = kind,
                       .candidates = g_array_new(FALSE, FALSE, sizeof(LockUser)),
                       .takings = g_hash_table_new_full(hash_user, same_user, g_free, NULL),
                       .wrappers = g_hash_table_new(NULL, NULL)};
    return lock;
}

void seen_lock_free(SeenLock *lock) {
    g_array_unref(lock->candidates);
    g_hash_table_unref(lock->takings);
    g_hash_table_unref(lock->wrappers);
    g_free(lock);
}

/* Once a lock has a row, all that is learnt of it goes there. */
static SeenLock *sum_of(SeenLock *lock) { return lock->row ? lock->row->seen : lock; }

void seen_lock_add_takings(SeenLock *lock, const LockUser *user, int64_t takings) {
    Takings *sum = run_find_or_copy(sum_of(lock)->takings, &(Takings){.user = *user}, sizeof *sum);
    sum->takings = add_capped(sum->takings, takings);
}

void seen_lock_add_wrapper(SeenLock *lock, const char *function) {
    g_hash_table_add(sum_of(lock)->wrappers, (void *)function);
}

static void free_row(void *data) {
    LockRow *row = data;
    g_clear_pointer(&row->lock.unstored_waits, g_array_unref);
    seen_lock_free(row->seen);
    g_free(row);
}

LockRows *lock_rows_new(void) {
    LockRows *rows = g_new(LockRows, 1);
    *rows = (LockRows){.all = g_ptr_array_new_with_free_func(free_row),
                       .by_address = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return rows;
}

void lock_rows_free(LockRows *rows) {
    g_ptr_array_unref(rows->all);
    g_hash_table_unref(rows->by_address);
    g_free(rows);
}

const GPtrArray *lock_rows_list(const LockRows *rows) { return rows->all; }

/* Sums the users from `first` on that agree with it up to `part`. Returns the one after them. */
static const Takings *sum_alike(const Takings *first, const Takings *end, int part, double *sum) {
    const Takings *next = first;
    for (*sum = 0; next < end && compare_users(&first->user, &next->user, part) == 0; next++)
        *sum += (double)next->takings;
    return next;
}

static LockUser main_user_of(const SeenLock *lock) {
    g_autoptr(GArray) sorted = g_array_new(FALSE, FALSE, sizeof(Takings));
    GHashTableIter all;
    g_hash_table_iter_init(&all, lock->takings);
    for (void *takings; g_hash_table_iter_next(&all, &takings, NULL);)
        g_array_append_vals(sorted, takings, 1);
    if (!sorted->len)
        return lock->candidates->len ? g_array_index(lock->candidates, LockUser, 0)
                                     : (LockUser){.function = "[unknown]"};
    g_array_sort(sorted, by_user);
    const Takings *first = &g_array_index(sorted, Takings, 0), *end = first + sorted->len, *next;
    for (int part = 0; part < PARTS; part++) {
        double sum, most = 0;
        for (next = first; next < end; most = MAX(most, sum))
            next = sum_alike(next, end, part, &sum);
        while ((next = sum_alike(first, end, part, &sum)) < end && 100 * sum < NEARLY_AS_OFTEN_PERCENT * most)
            first = next;
        end = next;
    }
    return first->user;
}

/* Whether at least half of the takings of `one` are by users that `other` has too. */
static bool is_mostly_used_like(const SeenLock *one, const SeenLock *other) {
    double shared = 0, total = 0;
    GHashTableIter all;
    g_hash_table_iter_init(&all, one->takings);
    for (const Takings *each; g_hash_table_iter_next(&all, (void **)&each, NULL); total += (double)each->takings)
        shared += g_hash_table_contains(other->takings, each) ? (double)each->takings : 0;
    return shared > 0 && 2 * shared >= total;
}

static bool are_alike(const SeenLock *lock, const SeenLock *sum) {
    for (guint i = 0; i < lock->candidates->len && !g_hash_table_size(lock->takings); i++)
        if (g_hash_table_contains(sum->takings, &g_array_index(lock->candidates, LockUser, i)))
            return true;
    return is_mostly_used_like(lock, sum) || is_mostly_used_like(sum, lock);
}

/* The shim gives the addresses of only the first few locks of an array. */
static bool may_share(const LockRow *row, const SeenLock *lock) {
    const SeenLock *first = row->seen;
    if (first->kind != lock->kind)
        return false;
    if (!lock->variable)
        return !first->variable || row->has_several_offsets;
    return first->module == lock->module && first->variable_address == lock->variable_address;
}

static LockRow *row_to_share(const LockRows *rows, const SeenLock *lock) {
    LockUser user = main_user_of(lock);
    LockRow *last_of_user = NULL;
    int rows_of_user = 0;
    for (guint i = 0; i < rows->all->len; i++) {
        LockRow *row = rows->all->pdata[i];
        if (!may_share(row, lock))
            continue;
        bool has_same_user = compare_users(&row->main_user, &user, BY_LINE) == 0;
        /* Whoever calls it, one line that takes two locks of one variable takes an array's. */
        if (are_alike(lock, row->seen) || (has_same_user && row->seen->variable))
            return row;
        if (has_same_user && ++rows_of_user == MOST_ROWS_OF_A_USER)
            last_of_user = row;
    }
    if (last_of_user)
        last_of_user->has_any_caller = true;
    return last_of_user;
}

static LockRow *add_row(LockRows *rows, const SeenLock *lock) {
    LockRow *row = g_new(LockRow, 1);
    *row = (LockRow){.lock.kind = lock->kind, .seen = seen_lock_new(lock->kind), .main_user = main_user_of(lock)};
    row->seen->variable = lock->variable;
    row->seen->module = lock->module;
    row->seen->variable_address = lock->variable_address;
    row->seen->offset = lock->offset;
    g_array_append_vals(row->seen->candidates, lock->candidates->data, lock->candidates->len);
    g_ptr_array_add(rows->all, row);
    return row;
}

static char *address_of(const SeenLock *lock) {
    return g_strdup_printf("%s+0x%lx", lock->module, lock->variable_address + lock->offset);
}

static void place(LockRows *rows, SeenLock *lock) {
    g_autofree char *address = lock->variable ? address_of(lock) : NULL;
    LockRow *row = address ? g_hash_table_lookup(rows->by_address, address) : NULL;
    if (!row || !may_share(row, lock))
        row = row_to_share(rows, lock);
    if (!row && rows->all->len >= MOST_ROWS)
        return;
    lock->row = row ?: add_row(rows, lock);
    rows->need_names = true;
    if (address) {
        lock->row->has_several_offsets |= lock->offset != lock->row->seen->offset;
        g_hash_table_insert(rows->by_address, g_steal_pointer(&address), lock->row);
    }
    GHashTableIter all;
    g_hash_table_iter_init(&all, lock->takings);
    for (const Takings *each; g_hash_table_iter_next(&all, (void **)&each, NULL);)
        seen_lock_add_takings(lock, &each->user, each->takings);
    g_hash_table_iter_init(&all, lock->wrappers);
    for (void *function; g_hash_table_iter_next(&all, &function, NULL);)
        seen_lock_add_wrapper(lock, function);
}

/* A function that has kept the lock itself is no wrapper, even if it sometimes returns with it. */
static char *list_wrappers(const SeenLock *lock) {
    g_autoptr(GHashTable) users = g_hash_table_new(NULL, NULL);
    GHashTableIter all;
    g_hash_table_iter_init(&all, lock->takings);
    for (const LockUser *user; g_hash_table_iter_next(&all, (void **)&user, NULL);)
        g_hash_table_add(users, (void *)user->function);
    g_autoptr(GList) wrappers = g_list_sort(g_hash_table_get_keys(lock->wrappers), (GCompareFunc)strcmp);
    GString *list = g_string_new("\n");
    for (const GList *each = wrappers; each; each = each->next)
        if (!g_hash_table_contains(users, each->data))
            g_string_append_printf(list, "%s\n", (const char *)each->data);
    return g_string_free(list, FALSE);
}

static bool goes_by_symbol(const LockRow *row) { return row->seen->variable && !row->has_several_offsets; }

/* Without parameters, which can fill a screen. The line tells overloads apart. */
static void append_function(GString *text, const char *words, const char *function) {
    g_autoptr(GString) shortened = g_string_new("");
    name_shorten(function, 0, shortened);
    g_string_append_printf(text, " %s %s", words, shortened->len ? shortened->str : function);
}

/* With `callers` above 0, the name also has the caller that is so many steps from the user. */
static char *describe(const LockRow *row, int callers) {
    const SeenLock *lock = row->seen;
    const LockUser *user = &row->main_user;
    if (goes_by_symbol(row))
        return lock->offset ? g_strdup_printf("%s+0x%lx", lock->variable, lock->offset) : g_strdup(lock->variable);
    GString *name = g_string_new(measures_kind_name(lock->kind));
    if (lock->variable)
        g_string_append_printf(name, " %s[]", lock->variable);
    append_function(name, "used in", user->function);
    if (user->file)
        g_string_append_printf(name, " (%s:%d)", user->file, user->line);
    if (callers && user->callers[callers - 1] && !row->has_any_caller)
        append_function(name, "from", user->callers[callers - 1]);
    return g_string_free(name, FALSE);
}

static guint count_name(GHashTable *counts, const char *name, guint more) {
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, name)) + more;
    g_hash_table_insert(counts, g_strdup(name), GUINT_TO_POINTER(count));
    return count;
}

/* Rows that would have the same name get the first caller that sets them apart, or else a number. */
static GPtrArray *choose_names(const GPtrArray *rows) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < rows->len; i++)
        g_ptr_array_add(names, describe(rows->pdata[i], 0));
    for (int callers = 1; callers <= LOCK_CALLERS + 1; callers++) {
        g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        bool numbers = callers > LOCK_CALLERS;
        for (guint i = 0; i < rows->len && !numbers; i++)
            count_name(counts, names->pdata[i], 1);
        for (guint i = 0; i < rows->len; i++) {
            guint count = goes_by_symbol(rows->pdata[i]) ? 1 : count_name(counts, names->pdata[i], numbers);
            if (count == 1)
                continue;
            g_autofree char *old = names->pdata[i];
            names->pdata[i] = numbers ? g_strdup_printf("%s #%u", old, count) : describe(rows->pdata[i], callers);
        }
    }
    return names;
}

void lock_rows_name(Run *run) {
    GPtrArray *rows = run->measures->lock_rows->all;
    if (!run->measures->lock_rows->need_names)
        return;
    run->measures->lock_rows->need_names = false;
    for (guint i = 0; i < rows->len; i++)
        ((LockRow *)rows->pdata[i])->main_user = main_user_of(((LockRow *)rows->pdata[i])->seen);
    g_autoptr(GPtrArray) names = choose_names(rows);
    for (guint i = 0; i < rows->len; i++) {
        LockRow *row = rows->pdata[i];
        g_autofree char *address = goes_by_symbol(row) ? address_of(row->seen) : NULL;
        g_autofree char *wrappers = list_wrappers(row->seen);
        RunLock old = row->lock;
        row->lock.name = run_text(run, names->pdata[i]);
        row->lock.place = run_text(run, address ?: "");
        row->lock.wrappers = run_text(run, wrappers);
        row->lock.is_changed |= row->lock.name != old.name || row->lock.wrappers != old.wrappers;
    }
}

/* The locks of which most is known come first, since the others can then be recognised as like them. */
static int by_knowledge(const void *one, const void *other) {
    const SeenLock *a = *(SeenLock *const *)one, *b = *(SeenLock *const *)other;
    return !a->variable - !b->variable ?: (int)g_hash_table_size(b->takings) - (int)g_hash_table_size(a->takings);
}

void lock_rows_update(Run *run, GPtrArray *locks) {
    g_ptr_array_sort(locks, by_knowledge);
    for (guint i = 0; i < locks->len; i++) {
        SeenLock *lock = locks->pdata[i];
        if (!lock->row && g_hash_table_size(lock->takings))
            place(run->measures->lock_rows, lock);
    }
    run->measures->lock_rows->need_names = true;
}

RunLock *lock_rows_find(Run *run, SeenLock *lock) {
    if (!lock->row)
        place(run->measures->lock_rows, lock);
    return lock->row ? &lock->row->lock : measures_other_locks(run, lock->kind);
}
