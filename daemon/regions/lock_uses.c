#include "daemon/regions/lock_uses.h"

#include "schema/model/lock_rows.h"

#include <string.h>

struct LockUses {
    GHashTable *groups; /* SeenLock, by the shim's id */
};

/* A function on a stack, inlined or not, and the line in it. */
typedef struct {
    const char *function, *file;
    int line;
    bool is_library;
} Scope;

typedef struct {
    LockUses *uses;
    Run *run;
    Names *names;
    GHashTable *scopes; /* a GArray of Scope, outermost first, for each return address */
    GPtrArray *changed; /* of SeenLock, with repeats */
} Reading;

LockUses *lock_uses_new(void) {
    LockUses *uses = g_new(LockUses, 1);
    uses->groups = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)seen_lock_free);
    return uses;
}

void lock_uses_free(LockUses *uses) {
    g_hash_table_unref(uses->groups);
    g_free(uses);
}

/* std::future::get() keeps its lock to itself, so it is no wrapper. Yet it says nothing about which lock that is. */
static bool is_library_code(const Located *one) {
    const char *file = one->line.file;
    return (one->name && (g_str_has_prefix(one->name, "std::") || g_str_has_prefix(one->name, "__gthread"))) ||
           (file && (strstr(file, "/include/c++/") || g_str_has_prefix(file, "/usr/include/")));
}

static Scope make_scope(const Reading *reading, WireAddress returns_to, const Located *one) {
    g_autofree char *file = one->line.file ? g_path_get_basename(one->line.file) : NULL;
    g_autofree char *address = g_strdup_printf("%s+0x%lx", names_module(reading->names, returns_to),
                                               one->address ?: wire_address_offset(returns_to));
    return (Scope){.function = run_text(reading->run, one->name ?: address),
                   .file = file ? run_text(reading->run, file) : NULL,
                   .line = one->line.line,
                   .is_library = is_library_code(one)};
}

static const GArray *scopes_at(const Reading *reading, WireAddress returns_to) {
    GArray *scopes = g_hash_table_lookup(reading->scopes, GSIZE_TO_POINTER(returns_to));
    if (scopes)
        return scopes;
    scopes = g_array_new(FALSE, FALSE, sizeof(Scope));
    Symbols *symbols = names_symbols(reading->names, returns_to);
    g_autoptr(GArray) located = symbols ? symbols_locate(symbols, wire_address_offset(returns_to) - 1) : NULL;
    for (guint i = 0; i < (located ? located->len : 1); i++) {
        Scope scope = make_scope(reading, returns_to, located ? &g_array_index(located, Located, i) : &(Located){0});
        g_array_append_val(scopes, scope);
    }
    g_hash_table_insert(reading->scopes, GSIZE_TO_POINTER(returns_to), scopes);
    return scopes;
}

static guint depth_of(const WireAddress *returns) {
    guint depth = 0;
    while (depth < WIRE_LOCK_FRAMES && returns[depth])
        depth++;
    return depth;
}

/* Appends the frames from before `end` down to `start`, so that the outermost comes first. */
static GArray *append_scopes(const Reading *reading, GArray *stack, const WireAddress *returns, guint end,
                             guint start) {
    while (end-- > start) {
        const GArray *scopes = scopes_at(reading, returns[end]);
        g_array_append_vals(stack, scopes->data, scopes->len);
    }
    return stack;
}

static Scope *scope_at(const GArray *stack, guint index) { return &g_array_index(stack, Scope, index); }

/* The shim has found the innermost frame that both stacks share, whose function is at `host` in both. Returns the
 * innermost of the inlined calls that they share as well. After a tail call, the release has lost that frame. */
static guint last_shared_scope(const GArray *taking, const GArray *release, guint host, guint host_end) {
    guint last = host;
    while (last + 1 < MIN(host_end, release->len) &&
           scope_at(taking, last)->function == scope_at(release, last)->function &&
           scope_at(taking, last)->line == scope_at(release, last)->line &&
           scope_at(taking, last + 1)->function == scope_at(release, last + 1)->function)
        last++;
    return last;
}

/* The program's own function that is nearest to `index`, going outwards. */
static LockUser user_from(const GArray *stack, guint index) {
    guint own = index + 1;
    while (own && scope_at(stack, own - 1)->is_library)
        own--;
    const Scope *scope = scope_at(stack, own ? --own : index);
    LockUser user = {.function = scope->function, .file = scope->file, .line = scope->line};
    for (guint found = 0; own-- && found < LOCK_CALLERS;)
        if (!scope_at(stack, own)->is_library)
            user.callers[found++] = scope_at(stack, own)->function;
    return user;
}

static void add_candidates(SeenLock *lock, const GArray *stack) {
    for (guint i = stack->len; i-- > 0;) {
        LockUser user = user_from(stack, i);
        g_array_append_val(lock->candidates, user);
    }
}

static void add_use(const Reading *reading, SeenLock *lock, const WireLockUseKey *key, int64_t takings) {
    guint depth = depth_of(key->taking), user_depth = MIN(key->taking_depth, depth);
    g_autoptr(GArray) taking =
        append_scopes(reading, g_array_new(FALSE, FALSE, sizeof(Scope)), key->taking, depth, user_depth);
    if (!user_depth) {
        if (!lock->candidates->len)
            add_candidates(lock, taking);
        return;
    }
    guint host = taking->len, host_end = host + scopes_at(reading, key->taking[user_depth - 1])->len;
    g_autoptr(GArray) release = append_scopes(reading, g_array_copy(taking), key->release, depth_of(key->release), 0);
    append_scopes(reading, taking, key->taking, user_depth, 0);
    guint last = last_shared_scope(taking, release, host, host_end);
    LockUser user = user_from(taking, last);
    seen_lock_add_takings(lock, &user, takings);
    for (guint i = last + 1; i < taking->len; i++)
        seen_lock_add_wrapper(lock, scope_at(taking, i)->function);
    for (guint i = last; i < release->len; i++)
        if (i > last || scope_at(release, i)->function != scope_at(taking, i)->function)
            seen_lock_add_wrapper(lock, scope_at(release, i)->function);
}

static void note_variable(const Reading *reading, SeenLock *lock, WireAddress address) {
    Symbols *symbols = names_symbols(reading->names, address);
    g_autofree char *name = symbols ? symbols_variable_at(symbols, wire_address_offset(address), &lock->offset) : NULL;
    if (!name)
        return;
    lock->variable = run_text(reading->run, name);
    lock->module = run_text(reading->run, names_module(reading->names, address));
    lock->variable_address = wire_address_offset(address) - lock->offset;
}

static bool read_use(uint32_t index, const void *now, const void *before, void *data) {
    (void)index;
    const Reading *reading = data;
    const WireLockUse *use = now, *old = before;
    const WireLockUseKey *key = &use->key;
    if (!key->group || key->kind == WIRE_NO_LOCK || key->kind > WIRE_CONDITION || !key->taking[0])
        return false;
    if (old->key.group && memcmp(now, before, offsetof(WireLockUse, takings)) != 0) /* the shim never changes a key */
        return false;
    GHashTable *groups = reading->uses->groups;
    SeenLock *lock = g_hash_table_lookup(groups, GUINT_TO_POINTER(key->group));
    if (!lock)
        g_hash_table_insert(groups, GUINT_TO_POINTER(key->group), lock = seen_lock_new(key->kind));
    if (key->variable && !lock->variable)
        note_variable(reading, lock, key->variable);
    add_use(reading, lock, key, meter_rise(use->takings, old->takings));
    g_ptr_array_add(reading->changed, lock);
    return true;
}

void lock_uses_collect(LockUses *uses, Run *run, Names *names, const GPtrArray *lanes) {
    g_autoptr(GHashTable) scopes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    for (guint i = 0; i < lanes->len; i++)
        meter_read(&((CollectedLane *)lanes->pdata[i])->lock_uses, read_use,
                   &(Reading){uses, run, names, scopes, changed});
    if (changed->len)
        lock_rows_update(run, changed);
}

RunLock *lock_uses_row(const Collection *collection, const WireWaitKey *key) {
    if (!key->lock_group)
        return measures_other_locks(collection->run, key->lock_kind);
    SeenLock *lock = g_hash_table_lookup(collection->lock_uses->groups, GUINT_TO_POINTER(key->lock_group));
    return lock ? lock_rows_find(collection->run, lock) : NULL;
}
