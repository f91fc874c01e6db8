#include "daemon/watches/census.h"

#include "schema/common/process_tree.h"

#include <time.h>

enum {
    YOUNG_US = 4 * G_USEC_PER_SEC,
    TURNS_PER_ROUND = 4,
    MOST_TRIED_PIDS = 1000, /* beyond which listing /proc is the cheaper */
    BETWEEN_LISTINGS_US = 60 * G_USEC_PER_SEC,
};

struct Census {
    GHashTable *known; /* the pids of the last listing, and those found since */
    GArray *listed;    /* of uint32_t; they take turns */
    GArray *young;     /* of Young */
    uint32_t newest_pid,
        next_newest_pid; /* in the last round and the one before, when a fork may have been under way */
    gint64 listed_at_us;
    guint next_turn;
};

typedef struct {
    uint32_t pid;
    gint64 found_at_us;
    int64_t cpu_ns; /* at the last look */
} Young;

Census *census_new(void) {
    Census census = {.known = g_hash_table_new(NULL, NULL),
                     .listed = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                     .young = g_array_new(FALSE, FALSE, sizeof(Young))};
    return g_memdup2(&census, sizeof census);
}

void census_free(Census *census) {
    g_hash_table_unref(census->known);
    g_array_unref(census->listed);
    g_array_unref(census->young);
    g_free(census);
}

/* Far quicker than anything under /proc. Negative if there is no such process, as for a thread's id. */
static int64_t cpu_time_ns(uint32_t pid) {
    clockid_t clock;
    struct timespec time;
    if (clock_getcpuclockid((pid_t)pid, &clock) != 0 || clock_gettime(clock, &time) != 0)
        return -1;
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void note_process(Census *census, uint32_t pid, gint64 now_us) {
    if (!g_hash_table_add(census->known, GUINT_TO_POINTER(pid)) || !census->listed_at_us)
        return;
    Young young = {pid, now_us, -1};
    g_array_append_val(census->young, young);
}

static void list_again(Census *census, gint64 now_us) {
    g_array_unref(census->listed);
    census->listed = process_list();
    for (guint i = 0; i < census->listed->len; i++)
        note_process(census, g_array_index(census->listed, uint32_t, i), now_us);
    g_hash_table_remove_all(census->known);
    for (guint i = 0; i < census->listed->len; i++)
        g_hash_table_add(census->known, GUINT_TO_POINTER(g_array_index(census->listed, uint32_t, i)));
    census->listed_at_us = now_us;
}

static void find_new(Census *census, gint64 now_us, bool takes_all) {
    uint32_t newest_pid = process_newest_pid(), from_pid = MIN(census->newest_pid, census->next_newest_pid);
    if (takes_all || !newest_pid || newest_pid < census->newest_pid || newest_pid - from_pid > MOST_TRIED_PIDS ||
        now_us > census->listed_at_us + BETWEEN_LISTINGS_US)
        list_again(census, now_us);
    else
        for (uint32_t pid = from_pid + 1; pid <= newest_pid; pid++)
            if (cpu_time_ns(pid) >= 0)
                note_process(census, pid, now_us);
    census->next_newest_pid = census->newest_pid;
    census->newest_pid = newest_pid;
}

static void add_entry(GArray *entries, uint32_t pid, bool is_new) {
    CensusEntry entry = {pid, is_new};
    g_array_append_val(entries, entry);
}

GArray *census_next_round(Census *census, bool takes_all) {
    gint64 now_us = g_get_monotonic_time();
    find_new(census, now_us, takes_all);
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(CensusEntry));
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (guint i = census->young->len; i-- > 0;) {
        Young *young = &g_array_index(census->young, Young, i);
        int64_t cpu_ns = cpu_time_ns(young->pid);
        bool is_last_look = now_us >= young->found_at_us + YOUNG_US;
        bool may_have_changed = cpu_ns != young->cpu_ns || is_last_look || takes_all;
        if (cpu_ns >= 0 && may_have_changed && g_hash_table_add(taken, GUINT_TO_POINTER(young->pid)))
            add_entry(entries, young->pid, young->found_at_us == now_us);
        young->cpu_ns = cpu_ns;
        if (cpu_ns < 0)
            g_hash_table_remove(census->known, GUINT_TO_POINTER(young->pid));
        if (cpu_ns < 0 || is_last_look)
            g_array_remove_index_fast(census->young, i);
    }
    for (guint left = takes_all ? census->listed->len : MIN(census->listed->len, TURNS_PER_ROUND); left; left--) {
        uint32_t pid = g_array_index(census->listed, uint32_t, census->next_turn++ % census->listed->len);
        if (g_hash_table_add(taken, GUINT_TO_POINTER(pid)))
            add_entry(entries, pid, false);
    }
    return entries;
}
