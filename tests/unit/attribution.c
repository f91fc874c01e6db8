/* Replays written-down batches of programs without hooks. */
#include "daemon/attribute/attribution.h"
#include "tests/support/replay.h"

enum { PID = 100, OTHER_PID = 200 };

static Run *run;
static Attribution *attribution;
static Batch *batch;
static GHashTable *images;
static ThreadLabel thread;

static void set_up(void) {
    run = run_new(&(WireUuid){0}, 1);
    attribution = attribution_new(run, &(WireSampling){0}, &(Source){.clock_name = "cpu-clock", .rate_hz = 1000}, NULL);
    batch = batch_new();
    images = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
}

static void tear_down(void) {
    batch_free(batch);
    attribution_free(attribution);
    run_free(run);
    g_hash_table_unref(images);
}

TestSuite(attribution, .init = set_up, .fini = tear_down);

/* A module that cannot be read lends its name to the one function in it. */
static RawStack *stack_of(const char *text) {
    if (!text)
        return NULL;
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
    g_auto(GStrv) names = g_strsplit(text, ";", 0);
    for (char **name = names; *name; name++) {
        Image *image = g_hash_table_lookup(images, *name);
        if (!image) {
            image = g_new(Image, 1);
            *image = (Image){
                .serial = g_hash_table_size(images) + 1, .fd = -1, .module.stamp.inode = g_hash_table_size(images) + 1};
            g_strlcpy(image->module.path, *name, sizeof image->module.path);
            g_hash_table_insert(images, image->module.path, image);
        }
        g_array_prepend_vals(places, &(Place){image, 1}, 1);
    }
    return raw_stack_new(places, true);
}

static void account(uint32_t pid, uint32_t tid, StateTimes times, bool has_ended) {
    thread = (ThreadLabel){.pid = pid, .tid = tid, .name = "app"};
    batch_thread(batch, &thread)->times = times;
    batch_thread(batch, &thread)->has_ended = has_ended;
}

static void seen(SampleKind seen, const char *text, int64_t ns) {
    g_autoptr(RawStack) stack = stack_of(text);
    batch_add(batch, &(BatchEntry){.thread = thread, .seen = seen, .stack = stack, .amount = {1, 1, ns}});
}

static void withheld(const char *before, const char *after, int64_t ns) {
    g_autoptr(RawStack) stack = stack_of(before);
    g_autoptr(RawStack) next = stack_of(after);
    batch_add(batch, &(BatchEntry){
                         .thread = thread, .stack = stack, .is_withheld = true, .next_stack = next, .amount.ns = ns});
}

static void replay(bool is_last) {
    static gint64 now_us;
    attribution_begin_round(attribution, batch);
    attribution_finish_round(attribution, now_us += G_USEC_PER_SEC, is_last);
    batch = batch_new();
}

Test(attribution, samples_divide_the_kernels_account_and_preemption_falls_where_the_thread_runs) {
    account(PID, PID, in_ms(100, 50, 200), true);
    seen(SEEN_RUNNING, "main;heavy", 60 * MS);
    seen(SEEN_RUNNING, "main;light", 20 * MS);
    seen(SEEN_BLOCKED, "main;nap", 40 * MS);
    seen(SEEN_BLOCKED, NULL, 10 * MS);
    replay(true);
    assert_stacks(run, "[waiting, stack unknown] 0 10 0\nmain;heavy 75 0 150\nmain;light 25 0 50\nmain;nap 0 40 0");
    cr_assert_eq(run->unstored.on_cpu_ns, 100 * MS);
}

Test(attribution, withheld_kernel_time_stands_beneath_the_callers_that_its_neighbours_share) {
    account(PID, PID, in_ms(100, 0, 0), true);
    seen(SEEN_RUNNING, "main;compute", 10 * MS);
    withheld("main;copy;read", "main;copy;write", 50 * MS);
    withheld("main;copy;write", NULL, 30 * MS);
    withheld(NULL, "main;compute", 10 * MS);
    replay(true);
    assert_stacks(run, "[kernel, not sampled] 10 0 0\nmain;[kernel, not sampled] 30 0 0\nmain;compute 10 0 0\n"
                       "main;copy;[kernel, not sampled] 50 0 0");
    cr_assert_eq(run->unstored.sampled_ns, 10 * MS);
}

Test(attribution, a_little_time_waits_for_the_next_sample_and_the_rest_is_named_as_not_sampled) {
    account(PID, PID, in_ms(1, 0, 0), false);
    replay(false);
    assert_stacks(run, "");
    account(PID, PID, in_ms(9, 0, 0), false);
    seen(SEEN_RUNNING, "main;work", 9 * MS);
    replay(false);
    account(PID, PID, in_ms(500, 0, 0), false);
    replay(false);
    assert_stacks(run, "main;[not sampled] 500 0 0\nmain;work 10 0 0");
}

Test(attribution, short_threads_share_the_samples_of_the_few_that_the_quick_clock_saw) {
    for (uint32_t tid = PID + 1; tid <= PID + 100; tid++) {
        account(PID, tid, (StateTimes){.running_ns = 600000}, true);
        if (tid % 10 == 0) {
            seen(SEEN_QUICKLY, "handle;parse", 200000);
            seen(SEEN_QUICKLY, "handle;reply", 400000);
        }
    }
    replay(true);
    assert_stacks(run, "handle;parse 20 0 0\nhandle;reply 40 0 0");
}

Test(attribution, short_processes_keep_the_last_samples_of_their_kind_but_do_not_stretch_them_without_end) {
    account(PID, PID, in_ms(1, 0, 0), true);
    seen(SEEN_QUICKLY, "main;greet", MS);
    replay(false);
    replay(false);
    for (uint32_t pid = OTHER_PID; pid < OTHER_PID + 100; pid++)
        account(pid, pid, in_ms(1, 0, 0), true);
    replay(true);
    assert_stacks(run, "[not sampled] 70 0 0\nmain;greet 31 0 0");
}

Test(attribution, all_time_is_kept_whatever_the_batches_are) {
    static const char *const stacks[] = {"main;a", "main;a;b", "main;b;a;b", "worker", NULL};
    g_autoptr(GRand) random = g_rand_new_with_seed(14);
    StateTimes given = {0};
    for (int round = 0; round < 200; round++) {
        for (uint32_t tid = PID; tid < PID + 6; tid++) {
            int32_t most_ns = g_rand_boolean(random) ? MS : 100 * MS;
            StateTimes times = {g_rand_int_range(random, 0, most_ns), g_rand_int_range(random, 0, most_ns),
                                g_rand_int_range(random, 0, most_ns)};
            account(PID, tid, times, g_rand_int_range(random, 0, 3) == 0);
            state_times_add(&given, times);
            for (int left = g_rand_int_range(random, 0, 4); left > 0; left--)
                seen((SampleKind)g_rand_int_range(random, SEEN_RUNNING, SEEN_EVENT),
                     stacks[g_rand_int_range(random, 0, G_N_ELEMENTS(stacks))], g_rand_int_range(random, 1, MS));
        }
        replay(round == 199);
    }
    StateTimes kept = {0};
    for (guint i = 0; i < run->changed.stacks->len; i++) {
        Totals own = ((const RunStack *)run->changed.stacks->pdata[i])->row.unstored;
        state_times_add(&kept, (StateTimes){own.self_ns - own.wait_self_ns, own.wait_self_ns - own.preempted_self_ns,
                                            own.preempted_self_ns});
    }
    cr_assert_eq(memcmp(&kept, &given, sizeof kept), 0);
}
