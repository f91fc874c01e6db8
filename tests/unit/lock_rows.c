#include "schema/model/lock_rows.h"
#include "schema/store/writer.h"
#include "tests/support/sandbox.h"

static Database *database;
static Run *run;
static GPtrArray *locks;

static void set_up(void) {
    sandbox_enter();
    database = database_open_for_writing(g_getenv("PROFD_DB"), NULL);
    run = run_new(&(WireUuid){{1}}, 1);
    locks = g_ptr_array_new_with_free_func((GDestroyNotify)seen_lock_free);
}

static void tear_down(void) {
    g_ptr_array_unref(locks);
    run_free(run);
    database_close(database);
    sandbox_skip_audit();
    sandbox_leave();
}

TestSuite(lock_rows, .init = set_up, .fini = tear_down, .timeout = 240);

static LockUser user(const char *function, const char *caller) {
    return (LockUser){.function = run_text(run, function), .callers = {run_text(run, caller)}};
}

static SeenLock *take(SeenLock *lock, const char *function, const char *caller, int64_t takings) {
    if (!lock)
        g_ptr_array_add(locks, lock = seen_lock_new(WIRE_MUTEX));
    LockUser taker = user(function, caller);
    seen_lock_add_takings(lock, &taker, takings);
    return lock;
}

static SeenLock *in_variable(SeenLock *lock, const char *variable, uint64_t address, uint64_t offset) {
    lock->variable = run_text(run, variable);
    lock->module = run_text(run, "a.out");
    lock->variable_address = address;
    lock->offset = offset;
    return lock;
}

/* Each lock has one more wait. */
static const char *stored_rows(void) {
    lock_rows_update(run, locks);
    for (guint i = 0; i < locks->len; i++) {
        RunWait key = {.lock = lock_rows_find(run, locks->pdata[i]), .state = WIRE_LOCKED_OUT};
        measures_add_to_wait(run, measures_wait(run, key), 1, 1, 1);
    }
    Writer writer = writer_begin(database);
    writer_add_run(&writer, run);
    g_autoptr(GError) error = NULL;
    cr_assert(writer_commit(&writer, &error), "%s", error->message);
    return sql("SELECT replace(lock, 'mutex used in ', ''), waits FROM lock_stats ORDER BY 1");
}

Test(lock_rows, shards_share_a_row_whichever_users_each_was_seen_with) {
    take(NULL, "get", "main", 3);
    take(NULL, "put", "main", 2);
    take(take(NULL, "put", "main", 50), "get", "main", 40);
    assert_text(stored_rows(), "get|3");
}

Test(lock_rows, a_function_that_now_and_then_takes_two_locks_does_not_join_them) {
    take(take(NULL, "use_db", "main", 60), "audit", "main", 2);
    take(take(NULL, "use_cache", "main", 60), "audit", "main", 2);
    assert_text(stored_rows(), "use_cache|1\nuse_db|1");
}

Test(lock_rows, locks_with_one_user_are_told_apart_by_its_callers) {
    take(NULL, "with_lock", "use_db(std::vector<int> const&)", 5);
    assert_text(stored_rows(), "with_lock|1");
    take(NULL, "with_lock", "use_cache", 5);
    assert_text(stored_rows(), "with_lock from use_cache|1\nwith_lock from use_db|2");
}

Test(lock_rows, a_user_with_a_thousand_callers_has_eight_rows) {
    for (int i = 0; i < 1000; i++)
        take(NULL, "reply", sql_format("handler_%d", i), 1);
    stored_rows();
    assert_text(sql("SELECT count(*), max(waits), lock FROM lock_stats"), "8|993|mutex used in reply");
}

Test(lock_rows, stored_rows_can_swap_names) {
    SeenLock *one = take(NULL, "a", "main", 1), *other = take(NULL, "b", "main", 1);
    take(NULL, "b", "main", 1);
    assert_text(stored_rows(), "a|1\nb|2");
    take(one, "b", "main", 100);
    take(other, "a", "main", 100);
    assert_text(stored_rows(), "a|4\nb|2");
    assert_text(sql("SELECT count(*) FROM locks WHERE place = ''"), "2");
}

Test(lock_rows, a_lock_that_is_not_released_yet_is_known_by_its_stack_or_named_later) {
    take(NULL, "get", "main", 9);
    for (const char *const *caller = (const char *const[]){"get", "flush", NULL}; *caller; caller++) {
        SeenLock *lock = seen_lock_new(WIRE_MUTEX);
        LockUser stack[] = {user("Mutex::Lock", *caller), user(*caller, "main")};
        g_array_append_vals(lock->candidates, stack, G_N_ELEMENTS(stack));
        g_ptr_array_add(locks, lock);
    }
    SeenLock *flushed = locks->pdata[2];
    assert_text(stored_rows(), "Mutex::Lock|1\nget|2");
    take(flushed, "flush", "main", 1);
    assert_text(stored_rows(), "flush|2\nget|4");
}

Test(lock_rows, variables_and_their_members_stay_apart_but_an_array_is_one_row) {
    in_variable(take(NULL, "work", "main", 1), "left", 0x100, 0);
    in_variable(take(NULL, "work", "main", 1), "right", 0x200, 0);
    in_variable(take(NULL, "log", "main", 1), "right", 0x200, 0); /* in another process */
    in_variable(take(NULL, "accept", "main", 1), "server", 0x300, 0x10);
    in_variable(take(NULL, "reload", "main", 1), "server", 0x300, 0x40);
    take(NULL, "find", "main", 1);
    for (uint64_t i = 0; i < 16; i++)
        in_variable(take(NULL, "find", i % 2 ? "main" : "worker", 1), "shards", 0x1000, 40 * i);
    assert_text(stored_rows(), "left|1\nmutex shards[] used in find|17\nright|2\nserver+0x10|1\nserver+0x40|1");
}
