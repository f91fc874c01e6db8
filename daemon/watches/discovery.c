#include "daemon/watches/discovery.h"

#include "daemon/sampling/perf/event.h"
#include "daemon/watches/census.h"
#include "daemon/watches/matching.h"
#include "schema/arch/ticks.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

struct Discovery {
    const GPtrArray *watches;
    PolledSource *source;
    Census *census;
    GHashTable *refusals; /* by pid */
    int64_t searched_at_ns;
};

typedef struct {
    Candidate candidate;
    bool is_new;
} Found;

static void free_refusal(void *refusal) {
    membership_clear(&((Refusal *)refusal)->membership);
    g_free(refusal);
}

Discovery *discovery_new(const GPtrArray *watches, PolledSource *source) {
    Discovery discovery = {watches, source, census_new(), g_hash_table_new_full(NULL, NULL, NULL, free_refusal), 0};
    return g_memdup2(&discovery, sizeof discovery);
}

void discovery_free(Discovery *discovery) {
    census_free(discovery->census);
    g_hash_table_unref(discovery->refusals);
    g_free(discovery);
}

/* Lower for a more particular one. */
static int rank(const Watch *watch) {
    static const int ranks[] = {[WIRE_WATCH_UNIT] = 1, [WIRE_WATCH_CGROUP] = 1, [WIRE_WATCH_ALL] = 2};
    return watch ? ranks[watch->wanted.kind] : G_MAXINT;
}

static bool is_narrower(const WireWatch *watch, const WireWatch *other) {
    return watch->kind != other->kind ? watch->kind < other->kind : strlen(watch->target) > strlen(other->target);
}

static const Watch *own_watch(const Discovery *discovery, Candidate *candidate) {
    const Watch *best = NULL;
    for (guint i = 0; i < discovery->watches->len; i++) {
        const Watch *watch = discovery->watches->pdata[i];
        if ((!best || is_narrower(&watch->wanted, &best->wanted)) && candidate_matches(candidate, &watch->wanted))
            best = watch;
    }
    return best;
}

static const Watch *watch_of(const Discovery *discovery, uint32_t pid) {
    g_auto(Membership) membership = polled_source_membership(discovery->source, pid);
    const Refusal *refusal = g_hash_table_lookup(discovery->refusals, GUINT_TO_POINTER(pid));
    return watch_list_by_id(discovery->watches, refusal ? refusal->membership.watch : membership.watch);
}

static const Watch *choose_watch(const Discovery *discovery, Candidate *candidate) {
    const Watch *choices[] = {own_watch(discovery, candidate), watch_of(discovery, candidate->parent),
                              watch_of(discovery, candidate->pid)};
    const Watch *best = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
        best = rank(choices[i]) < rank(best) ? choices[i] : best;
    return best;
}

static bool is_of_other_user(uint32_t pid) {
    g_autofree char *path = g_strdup_printf("/proc/%u", pid);
    struct stat folder;
    return stat(path, &folder) == 0 && folder.st_uid != geteuid();
}

/* A filter that forbids perf events altogether has been met earlier, so EPERM is free to mean another user's process.
 */
static int cause_of_refusal(int cause, uint32_t pid) {
    return cause == EACCES && is_of_other_user(pid) ? EPERM : cause;
}

static void place(Discovery *discovery, Found *found) {
    Candidate *candidate = &found->candidate;
    const Watch *watch = choose_watch(discovery, candidate);
    g_hash_table_remove(discovery->refusals, GUINT_TO_POINTER(candidate->pid));
    if (!watch)
        return;
    g_autofree char *service = watch->wanted.kind == WIRE_WATCH_ALL ? candidate_service(candidate) : NULL;
    g_auto(Membership) membership = {watch->id, g_ref_string_new_intern(service ? service : watch->wanted.name)};
    int cause =
        polled_source_add(discovery->source, candidate->pid, membership, found->is_new ? discovery->searched_at_ns : 0);
    if (!cause || cause == ESRCH)
        return;
    Refusal refusal = {.membership = {watch->id, g_steal_pointer(&membership.label)},
                       .cause = cause_of_refusal(cause, candidate->pid)};
    g_hash_table_insert(discovery->refusals, GUINT_TO_POINTER(candidate->pid), g_memdup2(&refusal, sizeof refusal));
}

static int parents_first(const void *one, const void *other) {
    const Candidate *a = &((const Found *)one)->candidate, *b = &((const Found *)other)->candidate;
    if (a->start_time != b->start_time)
        return a->start_time < b->start_time ? -1 : 1;
    return (a->pid > b->pid) - (a->pid < b->pid);
}

void discovery_search(Discovery *discovery, bool looks_at_all) {
    int64_t began_at_ns = (int64_t)wire_clock_ns(CLOCK_MONOTONIC);
    g_autoptr(GArray) entries = census_next_round(discovery->census, looks_at_all);
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Found));
    for (guint i = 0; i < entries->len; i++) {
        CensusEntry entry = g_array_index(entries, CensusEntry, i);
        Found found = {.is_new = entry.is_new && !looks_at_all};
        if (entry.pid != watch_list_daemon().pid && candidate_read(&found.candidate, entry.pid))
            g_array_append_val(all, found);
    }
    g_array_sort(all, parents_first);
    for (guint i = 0; i < all->len; i++) {
        place(discovery, &g_array_index(all, Found, i));
        candidate_clear(&g_array_index(all, Found, i).candidate);
    }
    discovery->searched_at_ns = began_at_ns;
}

static gboolean is_outdated(void *pid, void *refusal, void *discovery) {
    g_autofree char *folder = g_strdup_printf("/proc/%u", GPOINTER_TO_UINT(pid));
    return !watch_list_by_id(((Discovery *)discovery)->watches, ((Refusal *)refusal)->membership.watch) ||
           !g_file_test(folder, G_FILE_TEST_EXISTS);
}

GList *discovery_refusals(Discovery *discovery) {
    g_hash_table_foreach_remove(discovery->refusals, is_outdated, discovery);
    return g_hash_table_get_values(discovery->refusals);
}

char *discovery_explain(int cause) {
    if (cause != EPERM && cause != EACCES)
        return event_explain_refusal(cause);
    return g_strdup_printf(
        "%s; the host's daemon may: 'sudo systemctl enable --now profd.service', and then 'sudo profctl watch'",
        cause == EPERM ? "this profd may not sample another user's process"
                       : "this profd may not sample a process that is setuid or has changed its user");
}
