#include "client/profctl/verbs/import/checkpoints.h"

#include "schema/store/adjoint.h"

#include <string.h>

typedef struct {
    CheckpointSite site;
    WireCheckpoint totals;
} Site;

struct Checkpoints {
    Checkpointing state;
    GHashTable *sites; /* by callee */
};

static void *resize(Checkpointing *state, void *memory, size_t old_size, size_t new_size) {
    (void)state;
    (void)old_size;
    return g_try_realloc(memory, new_size);
}

Checkpoints *checkpoints_new(void) {
    Checkpoints *checkpoints = g_new0(Checkpoints, 1);
    checkpoints->state.resize = resize;
    checkpoints->sites = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return checkpoints;
}

void checkpoints_free(Checkpoints *checkpoints) {
    g_free(checkpoints->state.pending);
    g_free(checkpoints->state.repeats);
    g_free(checkpoints->state.peaks.alternatives);
    g_hash_table_unref(checkpoints->sites);
    g_free(checkpoints);
}

void checkpoints_add_event(Checkpoints *checkpoints, ClassicEvent event, const char *routine, CheckpointMoment now) {
    Checkpointing *state = &checkpoints->state;
    CheckpointName name = {routine, strlen(routine)};
    if (event != CLASSIC_BEGIN_SNAPSHOT) {
        classic_event(state, event, name, now);
        return;
    }
    Site *site = g_hash_table_lookup(checkpoints->sites, routine);
    if (!site) {
        g_hash_table_insert(checkpoints->sites, (void *)routine, site = g_new0(Site, 1));
        checkpointing_add_site(state, &site->site, name, &site->totals);
    }
    checkpointing_begin(state, &site->site, now);
}

void checkpoints_store(const Checkpoints *checkpoints, const Import *import) {
    double ns_per_cycle = import->clock_rate > 0 ? 1e9 / import->clock_rate : 0;
    for (const CheckpointSite *site = checkpoints->state.newest_site; site; site = site->previous)
        adjoint_add_site(import->run, (AdjointSite){site->callee.text, "", ns_per_cycle}, site->totals, NULL);
}
