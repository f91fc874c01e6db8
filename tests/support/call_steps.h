/* Steps that write down run 1 with its histograms, waits and kept calls. Times are in microseconds, and a chain is a
 * stack such as "main;serve". A name that starts with @ is a function of libc. */
#pragma once

#include "schema/store/database.h"
#include "tests/support/query_steps.h"

static Database *written;
static bool is_sampled;

#define WRITE(...) database_insert(written, g_intern_string(sql_format(__VA_ARGS__)))
#define READ(...) database_integer(written, g_intern_string(sql_format(__VA_ARGS__)))

static inline void begin_run(bool has_samples) {
    sandbox_skip_audit();
    is_sampled = has_samples;
    written = database_open_for_writing(g_getenv("PROFD_DB"), NULL);
    database_begin(written);
    WRITE("INSERT INTO run_records (id, uuid, started_at_ns, duration_ns, has_ended, sample_event)"
          " VALUES (1, randomblob(16), 0, 10e9, 1, %s)",
          is_sampled ? "'cpu-clock'" : "NULL");
    WRITE("INSERT INTO modules (id, run_id, build_id, name) VALUES (1, 1, 'a', 'app'), (2, 1, 'b', 'libc.so.6')");
}

#define FIGURES                                                                                                       \
    "calls, total_ns, self_ns, estimated, self_estimated, sampled, wait_total_ns, wait_self_ns, preempted_total_ns, " \
    "preempted_self_ns"
static inline const char *no_figures(void) {
    return is_sampled ? "0, 0, 0, 0, 0, 1, 0, 0, 0, 0" : "0, 0, 0, 0, 0, 0, NULL, NULL, NULL, NULL";
}

static inline int64_t function_id(const char *name) {
    bool is_libc = *name == '@';
    int64_t id = READ("SELECT id FROM functions WHERE name = '%s'", name + is_libc);
    return id ? id
              : WRITE("INSERT INTO functions (run_id, module_id, address, name, inline_shift_ns, " FIGURES
                      ") VALUES (1, %d, random(), '%s', 0, %s)",
                      1 + is_libc, name + is_libc, no_figures());
}

static inline int64_t stack_id(const char *chain) {
    const char *last = strrchr(chain, ';');
    g_autofree char *callers = last ? g_strndup(chain, (size_t)(last - chain)) : NULL;
    int64_t parent = last ? stack_id(callers) : 0, function = function_id(last ? last + 1 : chain);
    int64_t id = READ("SELECT id FROM stacks WHERE parent_id = %ld AND function_id = %ld", parent, function);
    return id ? id
              : WRITE("INSERT INTO stacks (run_id, parent_id, function_id, " FIGURES ") VALUES (1, %ld, %ld, %s)",
                      parent, function, no_figures());
}

static inline void spend(const char *chain, int calls, int running_us, int blocked_us) {
    int64_t ns = (running_us + blocked_us) * 1000L, blocked_ns = blocked_us * 1000L;
    int is_own = 1;
    for (int64_t id = stack_id(chain); id; id = READ("SELECT parent_id FROM stacks WHERE id = %ld", id), is_own = 0) {
        const char *change = sql_format("SET calls = calls + %d, total_ns = total_ns + %ld, self_ns = self_ns + %ld,"
                                        " wait_total_ns = wait_total_ns + %ld, wait_self_ns = wait_self_ns + %ld",
                                        calls * is_own, ns, ns * is_own, blocked_ns, blocked_ns * is_own);
        WRITE("UPDATE stacks %s WHERE id = %ld", change, id);
        WRITE("UPDATE functions %s WHERE id = (SELECT function_id FROM stacks WHERE id = %ld)", change, id);
    }
}

/* `pairs` is JSON: [duration, calls], with the median first and the longest last. */
static inline void durations(const char *function, const char *pairs) {
    WRITE("INSERT INTO histograms (function_id, p50_ns, p90_ns, p99_ns, p999_ns, buckets, timed_calls)"
          " SELECT %ld, min(ns), max(ns), max(ns), max(ns), json_group_array(json_array(key, ns - 1, ns + 1, calls)), "
          "sum(calls)"
          " FROM (SELECT key, json_extract(value, '$[0]') * 1000 AS ns, json_extract(value, '$[1]') AS calls FROM "
          "json_each('[%s]'))",
          function_id(function), pairs);
    WRITE("UPDATE functions SET max_ns = (SELECT p999_ns FROM histograms WHERE function_id = id)");
}

/* Returns the id of `count` waits that take `each_us`. `holder` may be NULL. */
static inline int64_t waits(const char *chain, const char *state, int count, int each_us, const char *holder) {
    if (holder)
        WRITE("INSERT OR IGNORE INTO locks (id, run_id, name, kind, place) VALUES (1, 1, 'cache_lock', 'mutex', '')");
    return WRITE(
        "INSERT INTO waits (run_id, stack_id, state, lock_id, holder_stack_id, holder_state, waits, wait_ns, max_ns)"
        " VALUES (1, %ld, '%s', %d, %ld, '%s', %d, %ld, %ld)",
        stack_id(chain), state, holder != NULL, holder ? stack_id(holder) : 0, holder ? "sleeping" : "", count,
        each_us * 1000L * count, each_us * 1000L);
}

/* A call of `chain` that spends all its time in the last of `callees`, such as ";lookup;flush". */
typedef struct {
    const char *chain, *callees;
    int us, tid, start_us;
    int64_t wait;
    int wait_us;
} Kept;

#define KEEP(...) keep((Kept){__VA_ARGS__})
static inline int64_t keep(Kept call) {
    static int calls;
    g_autoptr(GString) chain = g_string_new(call.chain), parts = g_string_new(NULL);
    g_auto(GStrv) callees = g_strsplit(call.callees ? call.callees + 1 : "", ";", 0);
    int last = (int)g_strv_length(callees);
    for (int part = 0; part <= last; part++) {
        if (part)
            g_string_append_printf(chain, ";%s", callees[part - 1]);
        g_string_append_printf(parts, "%s[%s,%ld,1,%ld,%ld,0]", part ? "," : "",
                               part ? sql_format("%d", part - 1) : "null", stack_id(chain->str), call.us * 1000L,
                               part == last ? call.us * 1000L : 0);
    }
    const char *wait =
        call.wait ? sql_format("[%d,%ld,1,%ld,0,%ld]", last, call.wait, call.wait_us * 1000L, stack_id(chain->str))
                  : "";
    int64_t start_ns = call.start_us ? call.start_us * 1000L : ++calls * 200000000L;
    return WRITE("INSERT INTO kept_calls (run_id, function_id, stack_id, pid, tid, start_ns, duration_ns, lot, "
                 "estimated, state, abridged, parts, waits)"
                 " SELECT 1, function_id, id, 7, %d, %ld, %ld, %d, 0, coalesce((SELECT state FROM waits WHERE id = "
                 "%ld), 'running'), 0, '[%s]', '[%s]'"
                 " FROM stacks WHERE id = %ld",
                 7 + call.tid, start_ns, call.us * 1000L, call.us, call.wait, parts->str, wait, stack_id(call.chain));
}

static inline void end_run(void) {
    WRITE("INSERT INTO threads (run_id, pid, tid, is_first, partial, total_ns, wait_total_ns, preempted_total_ns, "
          "estimated)"
          " SELECT 1, 7, 7, 1, 0, sum(total_ns), sum(wait_total_ns), sum(preempted_total_ns), 0 FROM stacks WHERE NOT "
          "parent_id");
    g_autoptr(GError) error = NULL;
    cr_assert(database_commit(written, &error), "%s", error->message);
    database_close(written);
}
