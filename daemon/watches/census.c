#include "daemon/watches/census.h"

#include "schema/common/process_tree.h"

enum { YOUNG_US = 5 * G_USEC_PER_SEC, TURNS_PER_ROUND = 4 };

typedef struct {
    uint32_t pid;
    gint64 young_until_us;
} Known;

struct Census {
    GArray *known; /* by rising pid, as /proc lists them */
    uint32_t newest_pid;
    guint next_turn;
};

Census *census_new(void) {
    return g_memdup2(&(Census){.known = g_array_new(FALSE, FALSE, sizeof(Known))}, sizeof(Census));
}

void census_free(Census *census) {
    g_array_unref(census->known);
    g_free(census);
}

static void list_again(Census *census, gint64 young_until_us) {
    g_autoptr(GArray) pids = process_list();
    g_autoptr(GArray) before = census->known;
    census->known = g_array_sized_new(FALSE, FALSE, sizeof(Known), pids->len);
    for (guint i = 0, old = 0; i < pids->len; i++) {
        Known one = {g_array_index(pids, uint32_t, i), young_until_us};
        while (old < before->len && g_array_index(before, Known, old).pid < one.pid)
            old++;
        if (old < before->len && g_array_index(before, Known, old).pid == one.pid)
            one = g_array_index(before, Known, old);
        g_array_append_val(census->known, one);
    }
}

GArray *census_next_round(Census *census, bool takes_all) {
    gint64 now_us = g_get_monotonic_time();
    uint32_t newest_pid = process_newest_pid();
    if (takes_all || !newest_pid || newest_pid != census->newest_pid)
        list_again(census, census->known->len ? now_us + YOUNG_US : 0);
    census->newest_pid = newest_pid;
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(CensusEntry));
    for (guint i = 0; i < census->known->len; i++) {
        const Known *one = &g_array_index(census->known, Known, i);
        CensusEntry entry = {one->pid, one->young_until_us == now_us + YOUNG_US};
        if (takes_all || one->young_until_us > now_us || i - census->next_turn < TURNS_PER_ROUND)
            g_array_append_val(entries, entry);
    }
    census->next_turn += TURNS_PER_ROUND;
    if (census->next_turn >= census->known->len)
        census->next_turn = 0;
    return entries;
}
